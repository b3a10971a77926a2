import { render, screen } from '@testing-library/react';
import user from '@testing-library/user-event';
import React from 'react';
import { expect, test, vi } from 'vitest';

import type { Leaderboard, Share, SweepView } from '../../api/types';
import { counts, leaderboard, rank, sweep } from '../../testing/samples';
import { SweepCard } from './SweepCard';

const button = (name: string) => screen.getByRole('button', { name });

function show(view: Partial<SweepView>, leaders: Partial<Leaderboard> = {}) {
  const onAction = vi.fn();
  const detail = { sweep: sweep(view), leaders: leaderboard(leaders), devices: [] };
  render(<SweepCard detail={detail} problem="" onAction={onAction} />);
  return onAction.mock.calls;
}

test('a spent budget is raised by a sound amount, on top of what was used', async () => {
  const calls = show({ state: 'paused', budget: { max_gpu_hours: 1.25, spent: true } });
  expect(screen.queryByRole('button', { name: 'Resume' })).toBeNull();
  await user.click(button('Raise the budget…'));
  const field = screen.getByLabelText('More GPU-hours');
  for (const bad of ['-1', 'much', '0', 'Infinity']) {
    await user.clear(field);
    await user.type(field, `${bad}{Enter}`);
    expect(field).toHaveAccessibleDescription('Type a number above 0.');
  }
  await user.clear(field);
  await user.type(field, '1.5');
  expect(field).toHaveAccessibleDescription('3.00 GPU-hours in all · $1.06');
  await user.keyboard('{Enter}');
  expect(calls).toEqual([['resume', { max_gpu_hours: 3 }]]);
  expect(button('Raise the budget…')).toHaveFocus();
  expect(field).not.toBeInTheDocument();
});

test('stopped trials say why and what they saved, and run only when confirmed', async () => {
  const ranks = [rank({ tied: true }), rank({ mean: null, n: 0, stopped: 'Its curve lagged.' })];
  const calls = show({ counts: counts({ stopped: 3 }), saved_hours: 2 }, { ranks, verdict: 'So.' });
  expect(document.body).toHaveTextContent(/2.00 GPU-hours saved.*Stopped.*lagged\.So\./);
  await user.click(button('Run the stopped trials…'));
  await user.click(button('Not now'));
  await user.click(button('Run the stopped trials…'));
  await user.click(button('Run 3 trials'));
  expect(calls).toEqual([['resume', { stopped: true }]]);
});

test('a cancelled sweep can be resumed, and its description stays text', async () => {
  const description = '<b>new</b> split';
  const calls = show({ state: 'cancelled', counts: counts({ cancelled: 5 }), description });
  expect(screen.getByText(description)).toBeVisible();
  await user.click(button('Resume 5 cancelled'));
  expect(calls).toEqual([['resume']]);
});

test("of many parameters the lesser are added up, and the seed's share stays", () => {
  const share = (name: string): Share => ({ kind: 'parameter', name, share: 0.111 });
  show(
    {},
    { spread: [...[...'abcdefghi'].map(share), { kind: 'seed', name: 'seed', share: 0.001 }] },
  );
  expect(screen.getByRole('group', { name: 'What matters' })).toHaveTextContent(
    /f 11%3 other parameters 33%seed <1%$/,
  );
});
