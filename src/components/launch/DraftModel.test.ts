import { expect, test } from 'vitest';

import type { Form } from '../../api/types';
import { signature } from '../../testing/samples';
import { BLANK, gridOf, gridParameters, optionsOf } from './draft';
import { DraftModel } from './DraftModel';

const earlier = (form: Form) => ({
  source: { kind: 'file' as const, name: '/a/fit.py' },
  signature: signature(),
  form,
});

test('a clone gives its form back, with pairs and unknown options, after a reload too', () => {
  const form = {
    grid: { 'lr,width': '(0.1,32),(0.2,64)', 'model.depth': '2,3' },
    options: { minimize: 'loss', seeds: '3', launcher: 'torch' },
  };
  new DraftModel('key').clone('old', earlier(form));
  const drafts = new DraftModel('key');
  const draft = drafts.draft('fit');
  expect(drafts.get()).toMatchObject({ kind: 'file', file: '/a/fit.py' });
  expect(gridOf(signature(), draft, 'file')).toEqual(form.grid);
  expect(optionsOf(draft, draft.goal)).toEqual(form.options);
  expect(gridParameters(signature(), draft).map(p => p.name)).toEqual(['lr,width', 'model.depth']);
});

test('an axis of a clone is still sent after the code has lost it, so that it is refused', () => {
  const drafts = new DraftModel('key');
  drafts.clone('old', earlier({ grid: { lr: '1,2' }, options: {} }));
  expect(gridOf(signature({ parameters: [] }), drafts.draft('fit'), 'file')).toEqual({ lr: '1,2' });
});

test('a cell cannot be cloned, and the draft is left alone', () => {
  const drafts = new DraftModel('key');
  const cell = { ...earlier({ grid: { lr: '1' }, options: {} }), source: null };
  expect(() => drafts.clone('old', cell)).toThrow('a cell or a command');
  expect(drafts.draft('fit')).toEqual(BLANK);
});

test('each code has its own draft, which a clone replaces only once it is launched', () => {
  const drafts = new DraftModel('key');
  drafts.edit('a', { options: { timeout: '5' } });
  expect(drafts.draft('b')).toEqual(BLANK);
  drafts.clone('old', earlier({ grid: {}, options: { seeds: '2', name: 'x' } }));
  drafts.dropClone();
  expect(drafts.draft('a').options).toEqual({ timeout: '5' });
  drafts.clone('old', earlier({ grid: {}, options: { seeds: '2', name: 'x' } }));
  drafts.launched('a', 'x');
  expect(drafts.draft('a')).toMatchObject({ options: { seeds: '2', name: '' }, launched: 'x' });
  drafts.edit('a', { metric: 'f1' });
  expect(drafts.draft('a').launched).toBe('');
});

test("a sweep file's values replace what was typed, and a script's lack of them does not", () => {
  const drafts = new DraftModel('key');
  drafts.edit('a', { metric: 'loss' });
  drafts.read('a', earlier({ grid: {}, options: {} }));
  expect(drafts.draft('a').metric).toBe('loss');
  drafts.read('a', earlier({ grid: {}, options: { maximize: 'f1' } }));
  expect(drafts.draft('a').metric).toBe('f1');
});

test.each([
  '{',
  'null',
  '{"grid": 3}',
  '{"file": "", "function": "", "drafts": [["a", {"options": {"seeds": 3}}]]}',
])('a stored %s is ignored', text => {
  localStorage.setItem('key', text);
  expect(new DraftModel('key').draft('a')).toEqual(BLANK);
});
