import { act, screen, waitFor } from '@testing-library/react';
import user from '@testing-library/user-event';
import { expect, test } from 'vitest';

import { Refused } from '../../../api/refusal';
import { signature } from '../../../testing/samples';
import { showSidebar } from '../../../testing/sidebar';

const button = (name: string | RegExp) => screen.getByRole('button', { name });
const field = (name: string) => screen.getByLabelText(name);

test('a search, its rules and a launcher are sent as text, and taken back', async () => {
  const { plan } = showSidebar();
  const sent = () => plan.mock.lastCall?.[0].form;
  await user.selectOptions(field('Search'), 'tpe');
  await user.click(button('Make a range for lr'));
  await user.click(button('Use'));
  await user.click(button('Hardware'));
  await user.selectOptions(field('Distribute with'), 'mpi');
  await user.click(button('Spend less'));
  await user.click(field('Race seeds'));
  await user.click(field('Stop early'));
  await user.type(field('Check after'), '5');
  await user.type(field('Budget'), '2');
  const rest = { launcher: 'mpi', max_gpu_hours: '2' };
  const options = { search: 'tpe', samples: '20', race: 'true', early_stop: '5', ...rest };
  await waitFor(() =>
    expect(sent()).toEqual({ grid: { lr: 'loguniform(0.0001, 0.01)' }, options }),
  );
  expect(button(/^Launch up to/)).toBeVisible();

  await user.selectOptions(field('Search'), '');
  await user.click(field('Race seeds'));
  await user.clear(field('Check after'));
  await waitFor(() => expect(sent()?.options).toEqual({ early_stop: 'true', ...rest }));
});

test('what a clone brings is shown as it is', async () => {
  const { drafts } = showSidebar();
  const form = { grid: {}, options: { race: 'True', early_stop: '{after:5,factor:2}' } };
  const source = { kind: 'function' as const, name: 'train' };
  act(() => drafts.clone('old', { source, signature: signature(), form }));
  expect(screen.getByText(/^Race seeds · Stop early: /)).toBeVisible();
  await user.click(button('Spend less'));
  expect(field('Race seeds')).toBeChecked();
  expect(field('Check after')).toHaveValue('{after:5,factor:2}');
});

test.each([
  ['race', 'Race seeds'],
  ['early_stop', 'Stop early'],
  ['samples', 'Samples'],
  ['max_gpu_hours', 'Budget'],
  ['launcher', 'Distribute with'],
])('an error about %s comes into view beside %s', async (name, label) => {
  showSidebar().plan.mockRejectedValue(new Refused('That will not do.', name));
  await waitFor(() => expect(field(label)).toHaveAccessibleDescription('That will not do.'));
  expect(screen.getAllByRole('alert')).toHaveLength(1);
});
