import { expect, test } from 'vitest';

import type { Span } from '../../api/types';
import { assignSlots, drawable, envelope, type ILine, nearest, stretches } from './curves/lines';
import { logTicks, tick } from './curves/ticks';
import { lanes, ticks } from './timeline/lanes';

const LINE: ILine = {
  label: 'a',
  slot: 0,
  points: [
    [0, 4],
    [1, 2],
    [2, 0],
    [3, 1],
  ],
};

test('a log axis leaves a gap where a value has no place, and says so', () => {
  const { lines, dropped } = drawable([LINE], { logX: true, logY: true });
  expect(stretches(lines[0]?.points ?? [])).toEqual([[[1, 2]], [[3, 1]]]);
  expect([dropped, drawable([LINE], {}).dropped]).toEqual([true, false]);
});

test('the axes cover single seeds', () => {
  expect(
    envelope([
      {
        ...LINE,
        others: [
          [
            [1, 3],
            [9, null],
          ],
        ],
      },
    ]),
  ).toEqual([
    [0, 1, 2, 3, 9],
    [4, 2, 0, 1, null],
    [4, 3, 0, 1, null],
  ]);
});

test('a line has no reading past its end', () => {
  expect([nearest(LINE.points, 1.2), nearest(LINE.points, 4)]).toEqual([[1, 2], undefined]);
});

test('a configuration keeps its colour when the ranks change', () => {
  const first = assignSlots(new Map(), [7, 8, 9]);
  expect(assignSlots(first, [9, 8, 7])).toBe(first);
  expect(Object.fromEntries(assignSlots(first, [5, 9, 7]))).toEqual({ 7: 0, 5: 1, 9: 2 });
});

test('trials that share a GPU get a lane each, and one on two GPUs is in both', () => {
  const span = (trial: string, start: number, end: number, ...devices: string[]) =>
    ({ trial, start, end, devices }) as Span;
  const spans = [
    span('a', 0, 10, 'x'),
    span('b', 5, 12, 'x'),
    span('c', 9.9, 20, 'x', 'y'),
    span('d', 0, 1),
  ];
  const found = lanes({ devices: ['x', 'y'], spans, left_out: 0, set_aside: [] });
  expect(
    found.map(lane => `${lane.device}:${lane.spans.map(each => each.trial).join('')}`),
  ).toEqual(['x:ac', 'x:b', 'y:c', ':d']);
});

test('ticks are round, and few even for weeks', () => {
  expect(ticks(200, 8)).toEqual([0, 30, 60, 90, 120, 150, 180]);
  expect(ticks(3e6, 8).length).toBeLessThanOrEqual(8);
});

test.each([
  [0.87, 0.97, '0.88 0.9 0.92 0.94 0.96'],
  [1, 9, '1 2 5'],
  [3e-5, 2, '1e-4 0.001 0.01 0.1 1'],
  [0, 1, ''],
])('a log axis from %f to %f has round labels', (low, high, labels) => {
  expect(logTicks(low, high).map(tick).join(' ')).toBe(labels);
});
