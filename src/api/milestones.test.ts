import { expect, test } from 'vitest';

import { counts, sweep } from '../testing/samples';
import { MilestoneFinder } from './milestones';
import type { SweepView } from './types';

const at = (state: SweepView['state'], failed = 0, created = 10) =>
  sweep({ state, created, counts: counts({ failed }) });

function told(...overviews: SweepView[][]): string[] {
  const finder = new MilestoneFinder();
  return overviews.flatMap(sweeps => finder.read(sweeps).map(milestone => milestone.kind));
}

test('the first failure and the end are each told once', () => {
  const history = [
    at('running'),
    at('running', 1),
    at('running', 2),
    at('finished', 2),
    at('finished', 2),
  ];
  expect(told([], ...history.map(each => [each]))).toEqual(['failure', 'end']);
});

test('what happened before the page opened is not announced, but the end still is', () => {
  expect(told([at('finished', 1)], [at('finished', 1)])).toEqual([]);
  expect(told([at('running', 1)], [at('finished', 1)])).toEqual(['end']);
});

test('a sweep that came and went between two looks is told, and an old one is not', () => {
  expect(told([at('finished')], [at('finished', 1, 20)])).toEqual(['end']);
  expect(told([at('finished')], [at('finished', 1, 5)])).toEqual([]);
});

test('a retry after the end starts afresh, and cancelling is not announced', () => {
  const history = [at('finished', 1), at('running'), at('running', 1), at('cancelled', 1)];
  expect(told(...history.map(each => [each]))).toEqual(['failure']);
});
