import { expect, test } from 'vitest';

import { seriesOf } from './figures';

test('figures are grouped by name, in the order of their steps', () => {
  const names = ['map-1000000', 'map-999999', 'map--000001', 'map', 'val/fold-2-000003', 'fold-2'];
  const found = seriesOf(names.map(name => `figures/${name}.png`));
  expect(found.map(({ name, figures }) => [name, figures.map(({ step }) => step)])).toEqual([
    ['map', [-1, 999999, 1000000, null]],
    ['val/fold-2', [3]],
    ['fold-2', [null]],
  ]);
});
