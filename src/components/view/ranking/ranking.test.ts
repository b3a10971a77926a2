import { expect, test } from 'vitest';

import type { Matrix, Rank } from '../../../api/types';
import { counts, leaderboard, rank } from '../../../testing/samples';
import { likelyGoal } from '../../launch/draft';
import { standingOf } from '../../sweeps/Standing';
import { heat } from './heat';
import { whiskerScale } from './Whisker';
import { headline } from './Winner';

const ENDED = counts({ queued: 0, running: 0 });
const listed = (ranks: Partial<Rank>[]) =>
  ranks.map((each, config) => rank({ config, ci_low: null, ci_high: null, ...each }));
const ranked = (...ranks: Partial<Rank>[]) =>
  listed(ranks).sort((a, b) => (b.mean ?? 0) - (a.mean ?? 0));
const leaderboardOf = (ranks: Partial<Rank>[]) =>
  leaderboard({ ranks: listed(ranks), tied: ranks.filter(each => each.tied).length });

test('each finding of the server has its word', () => {
  const found = listed([
    { tied: true },
    { tied: true },
    { tied: false },
    { tied: null, n: 1 },
    { tied: null, whole: false },
    { mean: null, stopped: 'Its curve lagged.' },
    { mean: null },
  ]);
  expect(found.map(standingOf).join()).toBe('best,close,behind,unknown,spoiled,stopped,');
});

test('where the server gives no verdict, not even the first is called the best', () => {
  const withheld = leaderboardOf([
    { tied: null, n: 3 },
    { tied: null, n: 3 },
  ]);
  expect(withheld.ranks.map(standingOf)).toEqual(['withheld', 'withheld']);
  expect(standingOf(rank({ tied: null, n: 1 }), 0)).toBe('unknown');
  expect(headline(withheld, ENDED)).toEqual(['unknown', 'Not enough evidence']);
});

const BEST = { tied: true };

test.each<[string, Partial<Rank>[]]>([
  ['A clear winner', [BEST, { tied: false }, { tied: false, stopped: 'It lost the race.' }]],
  ['Too close to call', [BEST, { tied: true }]],
  ['Not enough evidence', [{ n: 1 }, { n: 1 }]],
  ['Not enough evidence', [BEST, { tied: false }, { whole: false }]],
  ['Not enough evidence', [{ ...BEST, whole: false }, { tied: false }]],
  ['The best of those that finished', [BEST, { mean: null, stopped: 'Its curve lagged.' }]],
  ['Nothing to compare it with', [BEST, { mean: null }]],
])('the headline is "%s" for %j', (title, ranks) => {
  expect(headline(leaderboardOf(ranks), ENDED)[1]).toBe(title);
});

test('no winner is called while trials remain', () => {
  expect(headline(leaderboardOf([BEST, { tied: false }]), counts())[1]).toBe('Too early to tell');
});

test('the direction of another metric is guessed from its name', () => {
  const goals = ['val_loss', 'RMSE', 'accuracy', 'apples'].map(likelyGoal);
  expect(goals).toEqual(['minimize', 'minimize', 'maximize', 'maximize']);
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
  const map = heat(grid, ranked({ mean: 1 }, { mean: 2 }, { mean: 3 }), 'lr', 'opt', 'best');
  expect(map.columns).toEqual(['1e-05', '0.1']);
  expect(map.cells[map.rows.indexOf('a')]?.map(cell => cell?.value)).toEqual([2, 1]);
  expect(map.cells[map.rows.indexOf('–')]?.[0]).toBeNull();
});

test('the values of a random search are cut into ranges', () => {
  const means = [...Array(100).keys()];
  const grid = matrix(means.map(mean => [String(mean), 'a']));
  const ranks = ranked(...means.map(mean => ({ mean })));
  expect(heat(grid, ranks, 'lr', '', 'best').columns.at(-1)).toBe('90\n… 99');
  expect(heat(grid, ranks, 'lr', '', 'best').cells[0]?.[0]?.value).toBe(9);
  expect(heat(grid, ranks, 'lr', '', 'mean').cells[0]?.[0]?.value).toBeCloseTo(4.5);
});
