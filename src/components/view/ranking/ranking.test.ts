import { expect, test } from 'vitest';

import type { Matrix, Rank } from '../../../api/types';
import { leaderboard, rank } from '../../../testing/samples';
import { standingOf } from '../../sweeps/Standing';
import { heat, type IHeatOptions } from './heat';
import { whiskerScale } from './Whisker';

const listed = (ranks: Partial<Rank>[]) =>
  ranks.map((each, config) => rank({ config, ci_low: null, ci_high: null, ...each }));
const ranked = (...ranks: Partial<Rank>[]) =>
  listed(ranks).sort((a, b) => (b.mean ?? 0) - (a.mean ?? 0));
const standings = (ranks: Partial<Rank>[], board = leaderboard()) =>
  listed(ranks)
    .map((each, place) => standingOf(each, place, board))
    .join();

test('each finding of the server has its word', () => {
  const found = standings([
    { tied: true },
    { tied: true },
    { tied: false },
    { tied: null, n: 1 },
    { tied: null, whole: false },
    { tied: null, n: 2, repeats: 5 },
    { mean: null, stopped: 'Its curve lagged.' },
    { mean: null, whole: false },
    { mean: null },
  ]);
  expect(found).toBe('best,close,behind,few,incomplete,incomplete,stopped,failed,');
});

test('where the server gives no verdict, not even the first is called the best', () => {
  expect(standings([{ tied: null }, { tied: null }])).toBe('withheld,withheld');
  expect(standings([{}, { whole: false }], leaderboard({ goal: null }))).toBe(',incomplete');
});

test('a run that diverged does not squeeze the others into one dot', () => {
  const scale = whiskerScale(ranked({ mean: 3 }, { mean: 2 }, { mean: -1e9 }));
  expect(scale(3) - scale(2)).toBeGreaterThan(20);
  expect(scale(-1e9)).toBeLessThan(0);
});

const matrix = (values: Matrix['values']) => ({ parameters: ['lr', 'opt'], values }) as Matrix;

test('a heat map orders numbers by size, and leaves holes', () => {
  const grid = matrix([
    ['0.1', 'a'],
    ['1e-05', 'a'],
    ['0.1', null],
  ]);
  const map = heat(grid, ranked({ mean: 1 }, { mean: 2 }, { mean: 3 }), {
    x: 'lr',
    y: 'opt',
    merge: 'best',
  });
  expect(map.columns).toEqual(['1e-05', '0.1']);
  expect(map.cells[map.rows.indexOf('a')]?.map(cell => cell?.value)).toEqual([2, 1]);
  expect(map.cells[map.rows.indexOf('–')]?.[0]).toBeNull();
});

test('many values are cut into ranges with round ends', () => {
  const means = [...Array(100).keys()];
  const grid = matrix(means.map(mean => [String(mean), 'a']));
  const map = (merge: IHeatOptions['merge']) =>
    heat(grid, ranked(...means.map(mean => ({ mean }))), { x: 'lr', y: '', merge });
  expect([0, 1, 9].map(at => map('best').columns[at])).toEqual(['< 10', '10 – 20', '≥ 90']);
  expect(map('best').cells[0]?.[0]?.value).toBe(9);
  expect(map('mean').cells[0]?.[0]?.value).toBeCloseTo(4.5);
});

test.each([8, 20, 60, 1000])('the heat map of %d draws is mostly full', count => {
  const spread = (n: number, step: number) => (n * step) % 1;
  const values = Array.from({ length: count }, (_, n) => [
    (10 ** (-5 + 4 * spread(n, 0.7548777))).toPrecision(4),
    spread(n, 0.5698403).toFixed(4),
  ]);
  const ranks = ranked(...values.map((_, mean) => ({ mean })));
  const map = heat(matrix(values), ranks, { x: 'lr', y: 'opt', merge: 'best', drawn: true });
  const cells = map.cells.flat();
  expect(cells.filter(Boolean).length / cells.length).toBeGreaterThanOrEqual(0.85);
  expect(cells.reduce((sum, cell) => sum + (cell?.size ?? 0), 0)).toBe(count);
  expect(map.columns.filter(label => /[1-9]\.?\d\d\d/.test(label))).toEqual([]);
});
