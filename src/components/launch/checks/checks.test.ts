import { expect, test } from 'vitest';

import { inFormWords, optionLabels } from './formWords';
import { unrunWarning } from './unrunCells';

test.each([
  [
    'max_gpus',
    "max_gpus cannot be 'a_b': it should be a valid integer, unable to parse string as an integer.",
    "“Max GPUs” cannot be 'a_b': it should be a whole number.",
  ],
  [
    'gpus_per_trial',
    'Each trial needs 2 GPUs, but max_gpus is 1. Lower gpus_per_trial.',
    'Each trial needs 2 GPUs, but “Max GPUs” is 1. Lower “GPUs per trial”.',
  ],
  [
    'race',
    '`race` needs a metric to rank by. Give `maximize` or `minimize`.',
    '“Race seeds” needs a metric to rank by. Give “Metric”.',
  ],
  [
    'metrics',
    String.raw`give a pattern: metrics={"nse": r"\bnse: (\S+)"} or --metrics 'nse=\bnse: (\S+)'.`,
    String.raw`give a pattern: nse=\bnse: (\S+) under “Other metrics”.`,
  ],
  [null, 'where keeps 2 of 4 configurations.', '“Run only if” keeps 2 of 4 configurations.'],
  [
    null,
    "It is not shipped. Pass include=['a.csv'].",
    "It is not shipped. Pass 'a.csv' under “Also ship”.",
  ],
  [
    null,
    'If workers lack them, pass them to pip=.',
    'If workers lack them, pass them under “Packages”.',
  ],
  ['env', 'env takes NAME=value, not x.', '“Environment variables” takes NAME=value, not x.'],
])('a message about %s is put in the words of the form', (field, message, expected) => {
  expect(inFormWords(message, optionLabels(false), field)).toBe(expected);
});

test.each([
  "fit() has no parameter 'max_gpus'.",
  'It takes: lr, early_stop.',
  'max_gpus.py reads data/rank_by, and name=baseline is in the grid.',
])("the user's own words stay: %s", message => {
  expect(inFormWords(message, optionLabels(false), null, ['early_stop'])).toBe(message);
});

const OLD = 'def train():\n    return 1';
const NEW = 'def train():\n    return 2';
const cells = (...given: [string, ('edited' | 'new')?][]) =>
  given.map(([source, state], index) => ({
    number: index + 1,
    source,
    hasRun: state !== 'new',
    edited: state === 'edited',
  }));

test.each([
  [cells(['import os'], [`# fit\n${OLD}\n`], ['plot()', 'edited']), undefined],
  [cells([NEW], [OLD]), undefined],
  [cells(['EPOCHS = 5', 'edited'], [NEW, 'edited']), 'Cells 1, 2 were'],
  [cells(['import os'], [NEW]), 'Cell 2 was'],
  [cells([OLD], [NEW, 'new']), 'Cell 2 was'],
])('cells that the kernel has not run are named (%#)', (given, start) => {
  expect(unrunWarning(given, 'train', OLD)?.split(' edited')[0]).toBe(start);
});

test('a magic inside a function is no edit', () => {
  const inKernel = "def train():\n    get_ipython().system('ls')\n    return 1";
  expect(
    unrunWarning(cells(['def train():\n    !ls\n    return 1']), 'train', inKernel),
  ).toBeUndefined();
});
