import { render, screen } from '@testing-library/react';
import user from '@testing-library/user-event';
import React from 'react';
import { expect, test, vi } from 'vitest';

import { sweep } from '../../testing/samples';
import { ListModel } from './ListModel';
import { ListPage } from './ListPage';

const button = (name: string) => screen.getByRole('button', { name });
const tick = (name: string) => user.click(screen.getByLabelText(`Select ${name}`));
const names = () => screen.getAllByRole('checkbox').map(box => box.ariaLabel?.slice(7));

async function show() {
  const sweeps = [
    sweep({ name: 'old', state: 'finished', created: 1, size: 900, description: 'Rhine basin' }),
    sweep({ name: 'new', state: 'finished', created: 2, size: 5 }),
    sweep({ name: 'live', created: 3 }),
  ];
  const model = new ListModel(() => Promise.resolve([...sweeps]));
  const done = () => vi.fn().mockResolvedValue(undefined);
  const actions = { open: vi.fn(), compare: done(), freeSpace: done(), delete: done() };
  await model.refresh();
  render(<ListPage model={model} actions={actions} />);
  return { sweeps, actions };
}

test('sweeps are sorted and searched, and ticks outlast a search', async () => {
  const { actions } = await show();
  expect(names()).toEqual(['live', 'new', 'old']);
  await user.click(button('Size'));
  expect(names()).toEqual(['old', 'new', 'live']);
  await tick('new');
  expect(button('Compare')).toBeDisabled();
  await user.type(screen.getByLabelText('Search sweeps'), 'basin rhine');
  expect(names()).toEqual(['old']);
  await tick('old');
  await user.click(button('Compare'));
  expect(actions.compare.mock.calls).toEqual([[['old', 'new']]]);
});

test('only ended sweeps are deleted, and a new sweep of the same name is not ticked', async () => {
  const { sweeps, actions } = await show();
  await tick('old');
  await tick('live');
  expect(button('Delete…')).toBeDisabled();
  await tick('live');
  await user.click(button('Delete…'));
  expect(actions.delete).not.toHaveBeenCalled();
  sweeps[0] = sweep({ name: 'old', state: 'finished', created: 9 });
  await user.click(button('Delete 1 sweep'));
  expect(actions.delete.mock.calls).toEqual([['old']]);
  await expect.poll(() => screen.getByLabelText('Select old')).not.toBeChecked();
});
