import { expect, test } from 'vitest';

import { duration, figures, memory, metric, spending } from './format';

test.each([
  [0.2, '1 s'],
  [59.6, '1 min'],
  [3599, '1 h 0 min'],
  [5400, '1 h 30 min'],
  [200_000, '2 d 8 h'],
])('%d seconds are %s', (seconds, text) => expect(duration(seconds)).toBe(text));

test.each([
  [null, 'n/a'],
  [0, '0.000'],
  [0.93125001, '0.9313'],
  [-0.0000123, '-1.23e-5'],
  [12345.6, '12346'],
])('the metric %d is %s', (value, text) => expect(metric(value)).toBe(text));

test.each([
  [[0.99993, 0.99991, 0.9999, 0.1], '0.99993 0.99991 0.99990 0.10000'],
  [[0.92, 0.1, 0.92], '0.9200 0.1000 0.9200'],
  [[12345.61, 12345.64], '12345.61 12345.64'],
  [[1.2341e-5, 1.2344e-5], '1.2341e-5 1.2344e-5'],
  [[0.93, Math.fround(0.93), 0.8], '0.9300 0.9300 0.8000'],
  [[1.00000001, 1.00000002], '1.00000001 1.00000002'],
  [[0.1 + 0.2, 0.3], '0.3000 0.3000'],
  [[9999.7, 0, -1], '9999.7 0.000 -1.000'],
])('%j get the digits that their differences need', (values, texts) =>
  expect(values.map(figures(values)).join(' ')).toBe(texts),
);

test('memory has a total only where one is known', () => {
  expect(memory(0, 16 * 2 ** 30)).toBe('0.0/16 GiB');
  expect(memory(300 * 2 ** 20, null)).toBe('300 MiB');
});

test('a little is not rounded to nothing, and slots are not called GPUs', () => {
  const usage = { held_hours: 0.001, used_hours: 0.001, cost: 0.0004 };
  expect(spending(usage, 'gpu')).toBe('<0.01 GPU-hours · <$0.01');
  expect(spending({ ...usage, cost: null }, 'cpu')).toBe('<0.01 slot-hours');
});
