import type { Draft, Form, Parameter, Signature, Source } from '../../api/types';
import { declaredOptions } from './declaredOptions';

/** All that has been typed. It outlives a change of function, a kernel and the page. */
export interface IDraft {
  kind: Source['kind'];
  function: string;
  file: string;
  /** The file is newly picked, so its own values have yet to be put into the form. */
  unread: boolean;
  /** The sweep that this was cloned from. */
  cloned: string;
  grid: ReadonlyMap<string, string>;
  /** Axes that the signature doesn't list: `**kwargs`, dotted names, and pairs such as "a,b". */
  extra: string[];
  goal: 'maximize' | 'minimize';
  metric: string;
  options: Record<string, string>;
}

export const BLANK: IDraft = {
  kind: 'function',
  function: '',
  file: '',
  unread: false,
  cloned: '',
  grid: new Map(),
  extra: [],
  goal: 'maximize',
  metric: '',
  options: {},
};

const optionsWith = (trait: 'isRule' | 'stopsTrials') =>
  Object.entries(declaredOptions()).flatMap(([name, option]) => (trait in option ? [name] : []));

export const RULES = optionsWith('isRule');
/** The options that have a place outside "More options". */
export const COMMON = [
  ...['search', 'samples', 'seeds', 'profile', 'max_gpus', 'gpus_per_trial', 'launcher', 'name'],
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

export function toForm(signature: Signature, draft: IDraft): Form {
  const grid = gridParameters(signature, draft)
    .map(({ name }) => [name, draft.grid.get(name)?.trim() ?? ''] as const)
    // A sweep file must hear that a field was emptied, or it would quietly use its own values.
    .filter(([name, text]) => text || (draft.kind === 'file' && draft.grid.has(name)));
  const options = Object.entries({ ...draft.options, [draft.goal]: draft.metric })
    .map(([name, text]) => [name, text.trim()] as const)
    .filter(([, text]) => text);
  return { grid: Object.fromEntries(grid), options: Object.fromEntries(options) };
}

const LOWER_IS_BETTER =
  /loss|error|perplex|(^|[^a-z])(err|r?mse|map?e|nll|ppl|fid|wer|time|seconds|cost)($|[^a-z])/i;

/** A guess from the name. The user sees it, and can turn it over. */
export function likelyGoal(metric: string): IDraft['goal'] {
  return LOWER_IS_BETTER.test(metric) ? 'minimize' : 'maximize';
}

/** The goal follows the metric's name, unless the user has set it against that. */
export function withMetric(draft: IDraft, metric: string): Partial<IDraft> {
  const follows = draft.goal === likelyGoal(draft.metric);
  return { metric, goal: follows ? likelyGoal(metric) : draft.goal };
}

/** The fields of a draft that say the same as this form. */
export function fromForm({ signature, form }: Draft): Partial<IDraft> {
  const { maximize, minimize, ...options } = form.options;
  const listed = signature.parameters.map(({ name }) => name);
  return {
    grid: new Map(Object.entries(form.grid)),
    extra: Object.keys(form.grid).filter(name => !listed.includes(name)),
    goal: minimize ? 'minimize' : 'maximize',
    metric: minimize ?? maximize ?? '',
    options,
  };
}
