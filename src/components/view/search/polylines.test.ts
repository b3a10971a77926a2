import { expect, test } from 'vitest';

import type { Coordinate } from '../../../api/types';
import { rank } from '../../../testing/samples';
import * as model from './polylines';

const lr: Coordinate = { name: 'lr', ticks: [], continuous: true, places: [0, 0.29, 1, 0.5] };
// Best first. The third diverged, and the last has no result.
const ranks = [
  rank({ config: 1, mean: 0.1 }),
  rank({ config: 0, mean: 0.2 }),
  rank({ config: 2, mean: 1e9 }),
  rank({ config: 3, mean: null }),
];
const axes = [lr, model.metricAxis(ranks, 'loss', 'minimize')];
const lines = model.polylines(axes, ranks);
const names = { parameters: ['lr'], values: [['1'], ['2'], ['4'], ['3']], labels: [] };
const text = (line: model.IPolyline) => model.textOf(names, axes, line, 0);

test('the best is at the top, and a run that diverged squeezes no other', () => {
  expect(lines.map(model.pathOf)).toEqual([
    'M0,0.710 1,0.000h0',
    'M0,1.000 1,0.500h0',
    'M0,0.000 1,1.000h0',
    'M0,0.500h0',
  ]);
  expect(axes[1]?.ticks.map(([, label]) => label)).toEqual(['1.00e+9', '0.2000', '0.1000']);
});

test('a limit keeps its ends, and drops what has no value on its axis', () => {
  const kept = (...limits: model.Limits[]) =>
    lines.filter(line => model.isWithin(line, limits)).map(text);
  expect(kept([29, 50], model.UNLIMITED)).toEqual(['2', '3']);
  expect(kept(model.UNLIMITED, [1, 100])).toEqual(['2', '1']);
});

test('a limit and the best lines are told in the values of the axis', () => {
  expect(model.firstWithin(lines, 0, 29, 'low')?.rank.config).toBe(1);
  expect(model.firstWithin(lines, 0, 99, 'high')?.rank.config).toBe(3);
  expect(model.extent(lines, 0, text)).toBe('1 … 4');
  expect(model.extent(lines, 0, line => (line.place ? 'adam' : 'sgd'))).toBe('adam, sgd');
});

test('the pointer finds the line that it is on, and none from afar', () => {
  expect(model.closest(lines, 0.5, 0.26, 0.05)?.rank.config).toBe(0);
  expect(model.closest(lines, 0.5, 0.95, 0.05)).toBeNull();
});
