import type { Draft, Form, Parameter, Signature, Source } from '../../api/types';
import { declaredOptions } from './declaredOptions';

export type Goal = 'maximize' | 'minimize';

/** All that has been typed for one function or file. It outlives a kernel and the page. */
export interface IDraft {
  grid: ReadonlyMap<string, string>;
  /** Axes that get a field even if the signature doesn't list them, as with `**kwargs`. */
  extra: string[];
  metric: string;
  /** Empty until the user chooses. The server's guess applies until then. */
  goal: Goal | '';
  options: Record<string, string>;
  /** The sweep that this very draft has launched. */
  launched: string;
}

export const BLANK: IDraft = {
  grid: new Map(),
  extra: [],
  metric: '',
  goal: '',
  options: {},
  launched: '',
};

/** What each part of the form gets. */
export interface IFieldsProps {
  draft: IDraft;
  code: Source;
  /** What the form calls each option. */
  labels: Record<string, string>;
  errorFor: (field: string) => string | undefined;
  doubtFor: (field: string) => string | undefined;
  onEdit: (change: Partial<IDraft>) => void;
}

const optionsWith = (trait: 'isRule' | 'stopsTrials') =>
  Object.entries(declaredOptions()).flatMap(([name, option]) => (trait in option ? [name] : []));

export const RULES = optionsWith('isRule');
export const RANKING = ['average_over', 'rank_by', 'metrics'];
export const HARDWARE = ['profile', 'max_gpus', 'gpus_per_trial', 'launcher'];
/** The options that have a place outside "More options". */
export const PLACED = [
  ...['config', 'seeds', 'maximize', 'minimize', 'name', 'search', 'samples'],
  ...RANKING,
  ...HARDWARE,
  ...RULES,
];

export function isOn(text = ''): boolean {
  return !/^(false)?$/i.test(text.trim());
}

/** Whether a rule may stop trials, so that their count is only the most that can run. */
export function mayStop({ options }: IDraft): boolean {
  return optionsWith('stopsTrials').some(name => isOn(options[name]));
}

export type GridParameter = Parameter & { added?: boolean };

/** The parameters that get a field. `seed` is given by the Seeds field. */
export function gridParameters(signature: Signature, draft: IDraft): GridParameter[] {
  const unknown = { required: false, default: null, type: null, choices: null, help: null };
  const added = draft.extra
    .filter(name => !signature.parameters.some(parameter => parameter.name === name))
    .map(name => ({ ...unknown, name, added: true }));
  const paired = added.flatMap(({ name }) => (name.includes(',') ? name.split(',') : []));
  return [...signature.parameters, ...added].filter(
    ({ name }) => name !== 'seed' && !paired.includes(name),
  );
}

export function gridOf(signature: Signature, draft: IDraft, kind: Source['kind']): Form['grid'] {
  const typed = gridParameters(signature, draft)
    .map(({ name }) => [name, draft.grid.get(name)?.trim() ?? ''] as const)
    // A sweep file must hear that a field was emptied, or it would quietly use its own values.
    .filter(([name, text]) => text || (kind === 'file' && draft.grid.has(name)));
  return Object.fromEntries(typed);
}

export function optionsOf(draft: IDraft, goal: Goal | ''): Form['options'] {
  const options = Object.entries({ ...draft.options, ...(goal && { [goal]: draft.metric }) })
    .map(([name, text]) => [name, text.trim()] as const)
    .filter(([, text]) => text);
  return Object.fromEntries(options);
}

/** The draft that says the same as this form. */
export function fromForm({ form }: Draft): IDraft {
  const { maximize, minimize, ...options } = form.options;
  return {
    grid: new Map(Object.entries(form.grid)),
    // All of them, so that an axis which the code has lost is refused and not left out.
    extra: Object.keys(form.grid),
    metric: minimize ?? maximize ?? '',
    goal: minimize ? 'minimize' : maximize ? 'maximize' : '',
    options,
    launched: '',
  };
}
