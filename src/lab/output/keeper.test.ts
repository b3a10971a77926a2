import { expect, onTestFinished, test, vi } from 'vitest';

import { Missing } from '../../api/refusal';
import type { SweepDetail, SweepView } from '../../api/types';
import { counts, leaderboard, overview, rank, sweep } from '../../testing/samples';
import { FollowedSweep } from './followed';
import { ResultKeeper } from './keeper';
import { isCurrent, markOf, MIME_TYPE, payloadOf } from './payload';
import { type Output, stillOf } from './still';

const ID = { name: 'digits', created: 0 };
const FINISHED = sweep({ state: 'finished', counts: counts({ running: 0, queued: 0, done: 12 }) });

function detailOf(view: SweepView, leaders = leaderboard()): SweepDetail {
  return { sweep: view, leaders, devices: [] };
}

function notebook(now: SweepView | null, recent = true) {
  const server = { now };
  const client = {
    status: () => Promise.resolve(overview({ sweeps: recent && server.now ? [server.now] : [] })),
    detail: vi.fn(() =>
      server.now ? Promise.resolve(detailOf(server.now)) : Promise.reject(new Missing('None.')),
    ),
    act: vi.fn(),
  };
  const output = {
    data: { [MIME_TYPE]: { view: 'sweep', sweep: ID }, 'text/plain': 'old' } as Output['data'],
    setData: vi.fn<Output['setData']>(({ data = {} }) => void (output.data = data)),
  };
  const keeper = new ResultKeeper(client, () => [output]);
  onTestFinished(() => keeper.dispose());
  return { server, client, output, keeper };
}

test('progress is written only for a save, and the end at once and only once', async () => {
  const { server, output, keeper } = notebook(sweep());
  await keeper.check();
  expect(output.setData).not.toHaveBeenCalled();
  keeper.beforeSave();
  expect(output.data['text/plain']).toMatch(/still running when this was saved: 3 of 12 done/);

  server.now = FINISHED;
  await keeper.check();
  await keeper.check();
  keeper.beforeSave();
  expect(output.setData).toHaveBeenCalledTimes(2);
  expect(output.data['text/html']).toMatch(/has finished: 12 of 12 done.*<td>0\.9312<\/td>/);
});

test('a sweep too old for the overview is fetched once', async () => {
  const { client, output, keeper } = notebook(FINISHED, false);
  await keeper.check();
  await keeper.check();
  expect(client.detail).toHaveBeenCalledTimes(1);
  expect(output.data['text/plain']).toMatch(/has finished/);
});

test.each([
  ['missing', null],
  ['replaced', { ...FINISHED, created: 1 }],
])('a %s sweep keeps its saved results, and takes no action', async (absence, now) => {
  const { client, output, keeper } = notebook(now);
  await keeper.check();
  keeper.beforeSave();
  expect(output.setData).not.toHaveBeenCalled();

  const followed = new FollowedSweep(client, ID);
  followed.act('cancel');
  await vi.waitFor(() => expect(followed.get().absence).toBe(absence));
  expect(client.act).not.toHaveBeenCalled();
});

test('the sorted keys of a saved file are no change, but a new goal is', () => {
  const sorted = Object.fromEntries(Object.entries(FINISHED.counts).sort()) as SweepView['counts'];
  const payload = { view: 'sweep' as const, saved: markOf({ ...FINISHED, counts: sorted }) };
  expect(isCurrent(payload, FINISHED)).toBe(true);
  expect(isCurrent(payload, { ...FINISHED, goal: 'minimize' })).toBe(false);
});

test.each([null, 'text', { view: 'sweep' }, { view: 'sweep', sweep: { name: '..', created: 0 } }])(
  'the payload %j is damaged',
  payload => expect(payloadOf({ [MIME_TYPE]: payload })).toBeNull(),
);

test('the table keeps labels as text, and has the digits that tell means apart', () => {
  const ranks = [rank({ label: 'tag=<b>$x$', mean: 0.99993 }), rank({ mean: 0.99991 })];
  const still = stillOf(detailOf(FINISHED, leaderboard({ ranks })));
  const page = new DOMParser().parseFromString(still['text/html'] ?? '', 'text/html');
  expect(page.querySelector('td')?.textContent).toBe('tag=<b>$x$');
  expect(still['text/plain']).toMatch(/0\.99993.*\n.*0\.99991/);
});
