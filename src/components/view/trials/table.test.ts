import { expect, test } from 'vitest';

import type { TrialView } from '../../../api/types';
import { brief, valueText } from '../values';
import { columnsOf, filter, sort } from './table';

const trial = (id: string, lr: unknown, metrics: object, change: Partial<TrialView> = {}) =>
  ({
    id,
    params: { lr },
    metrics,
    seed: 0,
    state: 'done',
    attempts: 1,
    duration: 1,
    error: null,
    revision: 1,
    best_step: null,
    at_best: {},
    ...change,
  }) as TrialView;

const TRIALS = [
  trial('p', 0.001, { loss: 2 }, { duration: 95 }),
  trial('q', 0.1, { loss: { $float: 'nan' } }, { duration: 1.234 }),
  trial('r', 'Auto', { loss: { $float: '-inf' } }, { seed: 1, error: 'failed once' }),
  trial('s', 0.01, {}, { state: 'failed', error: 'Out of memory' }),
];
const COLUMNS = columnsOf(TRIALS, ['lr']);
const ids = (trials: TrialView[]) => trials.map(each => each.id).join('');

test.each([
  ['', 'pqrs'],
  ['lr=1e-3', 'p'],
  ['lr >= 0.01', 'qs'],
  ['lr=auto', 'r'],
  ['lr!=0.1 seed=0', 'ps'],
  ['loss<5', 'pr'],
  ['loss<', 'pqrs'],
  ['failed', 's'],
  ['MEMORY', 's'],
  ['duration>1s', 'pq'],
  ['duration > 1 s', 'pq'],
  ['Duration>=1.5min', 'p'],
  ['duration>1 min 30 s done', 'p'],
  ['duration<1h30m seed=1', 'r'],
  ['duration<2 failed', 's'],
  ['duration<1100ms', 'rs'],
  ['duration=1.2s', 'q'],
  ['loss=nan', 'q'],
])('the filter "%s" keeps %s', (query, kept) => {
  expect(ids(filter(TRIALS, COLUMNS, query).trials)).toBe(kept);
});

test('a column that does not exist is named', () => {
  expect(filter(TRIALS, COLUMNS, 'lose<1 done').problem).toBe('No column is called "lose".');
});

test('a value that its column cannot hold is named', () => {
  expect(filter(TRIALS, COLUMNS, 'duration>long').problem).toMatch(/^"long" is not a time/);
  expect(filter(TRIALS, COLUMNS, 'loss>0,5').problem).toMatch(/^"0,5" is not a number/);
});

test('close results get more digits, and those of the best epoch a column', () => {
  const trials = [0.9999, 0.99993].map(nse => trial('p', 1, { nse }, { at_best: { nse: 1 } }));
  const texts = (name: string) =>
    trials.map(each =>
      columnsOf(trials, [])
        .find(column => column.name === name)
        ?.text(each),
    );
  expect([texts('nse'), texts('nse_at_best')]).toEqual([
    ['0.99990', '0.99993'],
    ['1', '1'],
  ]);
});

test('NaN and absent values sort last in both directions', () => {
  expect(ids(sort(TRIALS, COLUMNS, { name: 'loss', descending: false }))).toBe('rpqs');
  expect(ids(sort(TRIALS, COLUMNS, { name: 'loss', descending: true }))).toBe('prqs');
});

test('names that collide are kept apart', () => {
  const names = columnsOf([trial('p', 1, { lr: 2, duration: 3 })], ['lr']).map(each => each.name);
  expect(names.slice(1, 6)).toEqual([
    'param_lr',
    'seed',
    'metric_lr',
    'metric_duration',
    'duration',
  ]);
});

test('tagged values read as in Python', () => {
  expect(valueText({ $dict: [[0, 1]] })).toBe('{0: 1}');
  const value = { a: [null, true, { $tuple: [1] }], b: { $object: 'ReLU' }, c: { $float: 'inf' } };
  expect(valueText(value)).toBe('{a: [None, True, (1,)], b: ReLU, c: inf}');
});

test('only long fractions are rounded', () => {
  const label = 'lr=0.00031622776601683794 lat=52.520008 id=01022500 file=v0.12345678901.nc';
  expect(brief(label)).toBe('lr=3.162e-4 lat=52.520008 id=01022500 file=v0.12345678901.nc');
});
