import { expect, test } from 'vitest';

import { spellRange } from './range';

const spell = (text: string) => {
  const [first = '', last = '', count = '', ...flags] = text.split(' ');
  return spellRange({
    first,
    last,
    count,
    log: flags.includes('log'),
    whole: flags.includes('whole'),
  });
};

test.each([
  ['0 0.5 6', 'linspace(0, 0.5, 6)'],
  ['1e-4 1e-1 4 log', 'logspace(-4, -1, 4)'],
  ['3e-4 3e-2 3 log', '0.0003, 0.003, 0.03'],
  ['0.9991 0.9995 3 log', '0.9991, 0.9993, 0.9995'],
  ['32 256 4 log whole', '32, 64, 128, 256'],
  ['1 3 9 whole', '1, 2, 3'],
])('%s is %s', (range, text) => {
  expect(spell(range)).toBe(text);
});

test.each([
  [' 1 3', 'two different numbers'],
  ['1 1 3', 'two different numbers'],
  ['0 1 2.5', 'a count'],
  ['0 1 3 log', 'above 0'],
])('"%s" is refused', (range, words) => {
  expect(() => spell(range)).toThrow(words);
});

test('a continuous range has no count, and its ends in order', () => {
  const range = { first: '64', last: '8', count: '', log: false, whole: true, continuous: true };
  expect(spellRange(range)).toBe('uniform(8, 64, 1)');
  expect(spellRange({ ...range, log: true, whole: false })).toBe('loguniform(8, 64)');
  expect(() => spellRange({ ...range, last: '0.5' })).toThrow('whole numbers');
});
