import { screen, waitFor } from '@testing-library/react';
import user from '@testing-library/user-event';
import { expect, onTestFinished, test, vi } from 'vitest';

import type { SweepView } from '../api/types';
import { counts, overview, sweep } from '../testing/samples';
import { showSidebar } from '../testing/sidebar';
import { setTranslations } from './i18n';

const button = (name: string | RegExp) => screen.getByRole('button', { name });
const row = () => screen.getByRole('listitem', { name: 'digits' });
const withSweep = (change: Partial<SweepView>) => ({
  overview: overview({ sweeps: [sweep(change)] }),
});

test('a sweep shows progress, spending, its wait, warnings and grouped failures', () => {
  showSidebar(
    withSweep({
      counts: counts({ queued: 3, failed: 2 }),
      reason: 'Waiting for 3 workers.',
      notes: [{ level: 'warning', text: 'The GPU was never used.' }],
      failures: [{ message: '<b>OutOfMemoryError</b>', count: 2, trial: 'a1' }],
    }),
  );
  expect(screen.getByRole('progressbar')).toHaveAttribute('aria-valuenow', '5');
  for (const text of [
    '3 done2 failed4 running3 queued',
    '1.50 GPU-hours · $0.53',
    'about 4 min left',
    'Waiting for 3 workers.',
    'Warning: The GPU was never used.',
    '2 trials failed<b>OutOfMemoryError</b>',
  ]) {
    expect(row()).toHaveTextContent(text);
  }
  expect(screen.getByRole('group', { name: 'Cluster t4' })).toHaveTextContent('1 of 4 workers');
});

test('cancel says what it kills, and acts only when confirmed', async () => {
  const { act, live } = showSidebar();
  await user.click(button('Cancel…'));
  expect(screen.getByRole('alertdialog')).toHaveTextContent(
    'kills 4 running trials and drops 5 queued trials',
  );
  await user.keyboard('{Escape}');
  expect(button('Cancel…')).toHaveFocus();
  expect(act).not.toHaveBeenCalled();

  await user.keyboard('{Enter}{Tab}{Enter}');
  expect(act.mock.calls).toEqual([['digits', 'cancel']]);
  live.set(withSweep({ state: 'cancelled' }));
  const row = screen.getByRole('listitem', { name: 'digits' });
  await expect.poll(() => row.contains(document.activeElement)).toBe(true);
});

test('the buttons follow the state, and a refused action is shown', async () => {
  const { act, live } = showSidebar();
  await user.click(button('Pause'));
  live.set(withSweep({ state: 'paused' }));
  await user.click(button('Resume'));
  live.set(withSweep({ state: 'finished', counts: counts({ failed: 2 }) }));
  act.mockRejectedValue(new Error('This farm is read-only.'));
  await user.click(button('Retry 2 failed (old code)'));
  expect(act.mock.calls.map(([, action]) => action)).toEqual(['pause', 'resume', 'retry']);
  expect(await screen.findByRole('alert')).toHaveTextContent('read-only');
});

test('the leaderboard is fetched when opened, and again when a trial ends', async () => {
  const { detail, live } = showSidebar();
  expect(detail).not.toHaveBeenCalled();
  await user.click(button(/digits/));
  expect(await screen.findByRole('list', { name: 'Leaderboard' })).toHaveTextContent(
    /lr=0.01.*0.9312.*0.9213 to 0.9411.*3 of 3 seeds/,
  );
  live.set(withSweep({ counts: counts({ done: 4 }) }));
  await waitFor(() => expect(detail).toHaveBeenCalledTimes(2));
});

test('a finished sweep shows its winner, but only if it has a goal', async () => {
  const { detail, live } = showSidebar(withSweep({ state: 'finished', goal: null }));
  expect(detail).not.toHaveBeenCalled();
  live.set(withSweep({ state: 'finished' }));
  expect(await screen.findByRole('group', { name: 'Best result' })).toHaveTextContent(
    /^Highest .*0.9312lr=0.01/,
  );
  expect(detail).toHaveBeenCalledOnce();
});

test('while unreachable the last figures stay, marked stale', () => {
  const { live } = showSidebar();
  live.set({ problem: 'The Jupyter server does not answer.' });
  expect(screen.getByRole('alert')).toHaveTextContent(/does not answer.*out of date/);
  expect(row()).toHaveTextContent('3 done');
  expect(button('Pause')).toBeDisabled();
});

test('old sweeps fold away, but never one that is running', async () => {
  const ended = ['a', 'b', 'c'].map(name => sweep({ name, state: 'finished' }));
  const { client } = showSidebar({ overview: overview({ sweeps: [...ended, sweep()] }) });
  const ancient = ['d', 'e', 'f', 'oldest'].map(name => sweep({ name, state: 'finished' }));
  vi.spyOn(client, 'sweeps').mockResolvedValue([...ended, ...ancient]);
  expect(row()).toBeVisible();
  expect(screen.queryByRole('listitem', { name: 'c' })).toBeNull();
  await user.click(button('Older sweeps'));
  expect(screen.getByRole('listitem', { name: 'c' })).toBeVisible();
  await user.type(await screen.findByLabelText('Find'), 'old');
  expect(screen.getByRole('listitem', { name: 'oldest' })).toBeVisible();
  expect(screen.queryByRole('listitem', { name: 'c' })).toBeNull();
});

test('a sweep, a failure and the trial on a GPU each open in the sweep view', async () => {
  const { shell } = showSidebar(
    withSweep({ failures: [{ message: 'Oops', count: 1, trial: 'f1' }] }),
  );
  for (const name of ['Open', 'See why, and mend it', /lr=0.01/]) {
    await user.click(button(name));
  }
  expect(shell.openSweep.mock.calls).toEqual([['digits'], ['digits', 'f1'], ['digits', 'a1']]);
});

test('another release on the server is named, and a pre-release of this one is not', async () => {
  const { live, shell } = showSidebar({ overview: overview({ version: '0.1.0rc1' }) });
  expect(screen.queryByText('Versions differ.')).toBeNull();
  live.set({ overview: overview({ version: '0.2.0' }) });
  expect(screen.getByText(/page has GPU Farm 0.1.0 and the server has 0.2.0/)).toBeVisible();
  await user.click(button('Reload'));
  expect(shell.reload).toHaveBeenCalledOnce();
});

test('every word goes through the translations', () => {
  onTestFinished(() => setTranslations());
  setTranslations({ __: () => '#', _n: () => '#' });
  showSidebar();
  const data = /digits|train|lr|width|t4|Dask Gateway|GPU 0|Tesla T4|step|GiB|W|°C/g;
  const names = /Sobol|TPE|PyTorch|TensorFlow|MPI/g;
  expect(document.body.textContent.replace(data, '').replace(names, '')).not.toMatch(/[a-z]{2}/i);
});
