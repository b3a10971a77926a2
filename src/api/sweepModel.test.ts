import { afterEach, beforeEach, expect, test, vi } from 'vitest';

import { counts, sweep } from '../testing/samples';
import { SweepClient } from './sweepClient';
import { Fetcher } from './sweepFetcher';
import { SweepModel } from './sweepModel';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function follow() {
  const reply = vi.fn((): Pick<Response, 'ok' | 'status' | 'json'> => answer(sweep()));
  const transport = () => Promise.resolve().then(reply) as Promise<Response>;
  const model = new SweepModel(new SweepClient('digits', transport, path => path));
  model.setActive(true);
  return { model, reply };
}

function answer(body: unknown, status = 200) {
  return { ok: status === 200, status, json: () => Promise.resolve(body) };
}

test('results are worth fetching when counts change, and curves while trials run', async () => {
  const { model, reply } = follow();
  await vi.advanceTimersByTimeAsync(2500);
  expect(model.get()).toMatchObject({ revision: 1, beat: 3 });
  reply.mockReturnValue(answer(sweep({ state: 'finished', counts: counts({ running: 0 }) })));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(model.get()).toMatchObject({ revision: 2, beat: 4 });
});

test('nothing is asked while hidden', async () => {
  const { model, reply } = follow();
  model.setActive(false);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(reply).toHaveBeenCalledTimes(1);
  model.setActive(true);
  await vi.advanceTimersByTimeAsync(0);
  expect(model.get().sweep?.name).toBe('digits');
});

test("only the farm's own 404 means that the sweep is gone", async () => {
  const { model, reply } = follow();
  await vi.advanceTimersByTimeAsync(0);
  reply.mockReturnValue(answer({ message: 'Not Found' }, 404));
  await model.refresh();
  expect(model.get()).toMatchObject({ gone: false, sweep: { name: 'digits' } });
  expect(model.get().problem).toContain('not running');
  reply.mockReturnValue(answer({ message: 'No such sweep.', field: null }, 404));
  await model.refresh();
  expect(model.get()).toMatchObject({ gone: true, sweep: null, problem: null });
});

const after = (ms: number, value: string) => () =>
  new Promise<string>(resolve => setTimeout(resolve, ms, value));

test('a slow answer is asked for seldom, and the last change is never missed', async () => {
  const [fetcher, load] = [new Fetcher<string>(), vi.fn(after(1000, 'slow'))];
  for (let version = 0; version < 9; version++) {
    fetcher.want({ load, version });
    await vi.advanceTimersByTimeAsync(1000);
  }
  expect(load).toHaveBeenCalledTimes(2);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(load).toHaveBeenCalledTimes(3);
});

test('what is live is asked for twice a second, until it rests', async () => {
  const [fetcher, load] = [new Fetcher<string>(), vi.fn(after(0, 'fresh'))];
  fetcher.want({ load, version: 0, live: true });
  await vi.advanceTimersByTimeAsync(1900);
  fetcher.want({ load, version: 0 });
  await vi.advanceTimersByTimeAsync(60_000);
  expect(load).toHaveBeenCalledTimes(4);
});

test.each([
  [
    [800, 0, 0],
    [0, 1300, 1800],
  ],
  [
    [800, 800, 0],
    [0, 1300, 5300],
  ],
  [
    [2000, 0, 0],
    [0, 10_000, 10_500],
  ],
])('live answers that take %j ms are asked for at %j', async (durations, expected) => {
  const [began, times] = [Date.now(), [] as number[]];
  const load = () => after(durations[times.push(Date.now() - began) - 1] ?? 0, 'fresh')();
  new Fetcher<string>().want({ load, version: 0, live: true });
  await vi.advanceTimersByTimeAsync(11_000);
  expect(times.slice(0, 3)).toEqual(expected.map((ms): unknown => expect.closeTo(ms, -1)));
});

test('a new question overtakes the old one', async () => {
  const fetcher = new Fetcher<string>();
  fetcher.want({ load: after(1000, 'old'), version: 0 });
  fetcher.want({ load: after(10, 'new'), version: 0 });
  await vi.advanceTimersByTimeAsync(2000);
  expect(fetcher.get().data).toBe('new');
});

test('a failure is tried again, but not at rest', async () => {
  const fetcher = new Fetcher<string>();
  const load = vi.fn(after(0, 'mended')).mockRejectedValueOnce(new Error('away'));
  fetcher.want({ load, version: 0 });
  fetcher.want(null);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(fetcher.get()).toEqual({ data: null, problem: 'away' });
  fetcher.want({ load, version: 0 });
  await vi.advanceTimersByTimeAsync(100);
  expect(fetcher.get()).toEqual({ data: 'mended', problem: null });
});
