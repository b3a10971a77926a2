import type { TrialView } from '../../../api/types';
import { figures, TOLD_APART } from '../../format';
import { trans } from '../../i18n';
import { shortener } from '../grid/names';
import { MOST_CHARACTERS } from '../grid/Rows';
import { asNumber, brief, compareKeys, type Key, valueKey, valueText } from '../values';
import { elapsed, STATES, stateWord } from '../words';

export interface IColumn {
  /** Its name in `Sweep.to_pandas()`, which filters use too. */
  name: string;
  kind?: 'number' | 'code';
  key: (trial: TrialView) => Key;
  text: (trial: TrialView) => string;
  /** Reads a number that was typed into a filter, if that may have a unit. */
  read?: (text: string) => number | null;
}

export interface ISort {
  name: string;
  descending: boolean;
}

const OWN = ['state', 'seed', 'duration', 'attempts', 'trial', 'error'];
/** These are left out while no trial has anything to say in them. */
const OPTIONAL: [IColumn, (trial: TrialView) => unknown][] = [
  [plain('best_step', trial => trial.best_step, 'number'), trial => trial.best_step !== null],
  [plain('revision', trial => trial.revision, 'number'), trial => trial.revision > 1],
  [plain('reason', trial => trial.reason), trial => trial.reason],
];

function plain(name: string, key: IColumn['key'], kind?: IColumn['kind']): IColumn {
  return { name, kind, key, text: trial => String(key(trial) ?? '') };
}

function isFraction(value: unknown): value is number {
  return typeof value === 'number' && !Number.isInteger(value);
}

/** One result by itself. It has no neighbour to tell how many digits matter, so it gets seven. */
export function resultText(value: unknown): string {
  return valueText(isFraction(value) ? Number(value.toPrecision(7)) : value);
}

/** Writes the results of a column with the digits that they need. A count is not rounded. */
function resultsWriter(values: unknown[]): (value: unknown) => string {
  const sorted = [...new Set(values.filter(isFraction))].sort((a, b) => a - b);
  const stride = Math.ceil(sorted.length / TOLD_APART);
  const figure = figures(sorted.filter((_, index) => index % stride === 0));
  return value => (isFraction(value) ? figure(value) : valueText(value));
}

function parametersWriter(values: unknown[]): (value: unknown) => string {
  const text = (value: unknown) => brief(valueText(value));
  const given = [...new Set(values)].filter(value => value !== undefined);
  const shorten = shortener(given.map(text), MOST_CHARACTERS);
  return value => (value === undefined ? '' : shorten(text(value)));
}

const SECONDS: [RegExp, number][] = [
  [/^ms$/, 0.001],
  [/^(s|secs?|seconds?)$/, 1],
  [/^(m|mins?|minutes?)$/, 60],
  [/^(h|hrs?|hours?)$/, 3600],
  [/^(d|days?)$/, 86400],
];

/** The seconds in a time such as "90", "1s" or "1h30min". */
function asSeconds(text: string): number | null {
  const parts = text.toLowerCase().match(/[\d.]+[a-z]+|.+/g) ?? [];
  const total = parts.reduce((sum, part) => {
    const [, count = '', unit = ''] = /^([\d.]+)([a-z]+)$/.exec(part) ?? [];
    return sum + Number(count) * (SECONDS.find(([name]) => name.test(unit))?.[1] ?? NaN);
  }, 0);
  return asNumber(text) ?? (Number.isNaN(total) ? null : total);
}

export function columnsOf(trials: TrialView[], parameters: string[]): IColumn[] {
  const namesIn = (part: 'metrics' | 'at_best') =>
    new Set(trials.flatMap(trial => Object.keys(trial[part])));
  const metrics = namesIn('metrics');
  const optional = OPTIONAL.filter(([, says]) => trials.some(says)).map(([column]) => column);
  const own = [...OWN, ...optional.map(({ name }) => name)];
  const of = (part: 'params' | 'metrics' | 'at_best', name: string, clash = false): IColumn => {
    const value = (t: TrialView) => (Object.hasOwn(t[part], name) ? t[part][name] : undefined);
    const write = (part === 'params' ? parametersWriter : resultsWriter)(trials.map(value));
    const apart = clash || own.includes(name) ? `${part.slice(0, -1)}_${name}` : name;
    return {
      name: part === 'at_best' ? `${name}_at_best` : apart,
      kind: part === 'params' ? 'code' : 'number',
      key: trial => valueKey(value(trial)),
      text: trial => write(value(trial)),
    };
  };
  return [
    { name: 'state', key: trial => trial.state, text: trial => stateWord(trial.state) },
    ...parameters.map(name => of('params', name, metrics.has(name))),
    { name: 'seed', kind: 'number', key: trial => trial.seed, text: trial => String(trial.seed) },
    ...[...metrics].map(name => of('metrics', name, parameters.includes(name))),
    ...[...namesIn('at_best')].map(name => of('at_best', name)),
    {
      name: 'duration',
      read: asSeconds,
      kind: 'number',
      key: trial => trial.duration,
      text: trial => (trial.duration === null ? '' : elapsed(trial.duration)),
    },
    { name: 'attempts', kind: 'number', key: t => t.attempts, text: t => String(t.attempts) },
    { name: 'trial', kind: 'code', key: trial => trial.id, text: trial => trial.id },
    ...optional,
    { name: 'error', kind: 'code', key: trial => trial.error, text: trial => trial.error ?? '' },
  ];
}

const TESTS: Record<string, (order: number) => boolean> = {
  '=': order => order === 0,
  '==': order => order === 0,
  '!=': order => order !== 0,
  '<': order => order < 0,
  '<=': order => order <= 0,
  '>': order => order > 0,
  '>=': order => order >= 0,
};

/** Splits a filter at its spaces, except those round a sign, and those in a time such as "1 min 30 s". */
function termsOf(query: string): string[] {
  const tight = query
    .replace(/\s*([<>!=]=|[<>=])\s*/g, '$1')
    .replace(/(?<=\bduration[<>!=]+)([\d.]+ ?[a-z]+\b ?)+/gi, time => {
      const joined = time.replaceAll(' ', '');
      const parts = time.match(/[\d.]+ ?[a-z]+ ?/gi) ?? [];
      return parts.every(part => asSeconds(part.replaceAll(' ', '')) !== null)
        ? `${joined} `
        : time;
    });
  return tight.match(/\S+/g) ?? [];
}

/** Keeps the trials that meet every term: a comparison such as `lr<0.01`, or a word in any column. */
export function filter(
  trials: TrialView[],
  columns: IColumn[],
  query: string,
): { trials: TrialView[]; problem: string | null } {
  let problem: string | null = null;
  const terms = termsOf(query);
  const tests = terms.map((term): ((trial: TrialView) => boolean) => {
    const [, name, sign = '', text = ''] = /^([^<>!=]+)([<>!=]=|[<>=])(.*)$/.exec(term) ?? [];
    const column =
      columns.find(each => each.name === name) ??
      columns.find(each => each.name.toLowerCase() === name?.toLowerCase());
    const word = term.toLowerCase();
    if (!column) {
      problem ??= name ? trans.__('No column is called "%1".', name) : null;
      // "failed" means the state, though it is in the text of other trials' errors too.
      return STATES.some(state => state === word)
        ? trial => trial.state === word
        : trial =>
            columns.some(each =>
              String(each.key(trial) ?? '')
                .toLowerCase()
                .includes(word),
            );
    }
    const number = (column.read ?? asNumber)(text);
    if (text && number === null && column.kind === 'number') {
      problem ??= column.read
        ? trans.__('"%1" is not a time. Write one as in 30s, 5min or 2h.', text)
        : trans.__('"%1" is not a number. Write one as in 0.5 or 1e-3.', text);
    }
    // What a cell shows is rounded, and still finds its trial.
    const shows = (trial: TrialView) =>
      column.text(trial).replaceAll(' ', '').toLowerCase() === text.toLowerCase();
    return trial => {
      if (text && !/[<>]/.test(sign) && shows(trial)) {
        return sign !== '!=';
      }
      const key = column.key(trial);
      const wanted = typeof key === 'number' ? number : text;
      if (text === '' || key === null || wanted === null) {
        return text === '' || sign === '!=';
      }
      const ordered = /[<>]/.test(sign);
      if (typeof key === 'string' && (!ordered || number !== null)) {
        return !ordered && (key.toLowerCase() === text.toLowerCase()) === (sign !== '!=');
      }
      return TESTS[sign]?.(compareKeys(key, wanted)) ?? false;
    };
  });
  return { trials: trials.filter(trial => tests.every(test => test(trial))), problem };
}

/** Trials that lack the value come last, in either direction. */
export function sort(trials: TrialView[], columns: IColumn[], by: ISort | null): TrialView[] {
  const column = columns.find(each => each.name === by?.name);
  if (!column) {
    return trials;
  }
  const sign = by?.descending ? -1 : 1;
  return trials
    .map(trial => ({ trial, key: column.key(trial) }))
    .sort(({ key: a }, { key: b }) =>
      a === null || b === null ? Number(a === null) - Number(b === null) : sign * compareKeys(a, b),
    )
    .map(({ trial }) => trial);
}
