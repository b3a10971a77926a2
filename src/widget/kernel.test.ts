import { afterEach, beforeEach, expect, test, vi } from 'vitest';

import { counts, leaderboard, sweep } from '../testing/samples';
import { WidgetKernel } from './kernel';
import type { IModel } from './model';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function widget(view = sweep()) {
  const traits = { detail: { sweep: view, leaders: leaderboard(), devices: [] }, error: '' };
  const listeners: Record<string, (message: unknown) => void> = {};
  const send = vi.fn<IModel['send']>();
  const kernel = new WidgetKernel({
    get: ((trait: keyof typeof traits) => traits[trait]) as IModel['get'],
    on: (event, listener) => (listeners[event] = listener),
    off: () => {},
    send,
  });
  const hear = (event: string, message?: unknown) => listeners[event]?.(message);
  return { kernel, send, hear, traits };
}

const FINISHED = sweep({ state: 'finished', counts: counts({ running: 0 }) });

test('a running sweep with no news asks again, and then says that the kernel is silent', () => {
  const { kernel, send, hear } = widget();
  vi.advanceTimersByTime(5000);
  expect(send.mock.calls).toEqual([[{ again: true }]]);
  expect(kernel.get().problem).toBe('');
  vi.advanceTimersByTime(3000);
  expect(kernel.get().problem).toMatch(/kernel does not answer/);
  hear('change:beat');
  expect(kernel.get().problem).toBe('');
});

test('a finished sweep leaves the kernel alone, until it runs again', () => {
  const { kernel, send, traits } = widget(FINISHED);
  vi.advanceTimersByTime(60_000);
  expect(send).not.toHaveBeenCalled();
  expect(kernel.get().problem).toBe('');
  traits.detail.sweep = sweep();
  vi.advanceTimersByTime(5000);
  expect(send.mock.calls).toEqual([[{ again: true }]]);
});

test('an unanswered Cancel says so, though a busy kernel still sends news', async () => {
  const { kernel, send, hear } = widget();
  kernel.act('cancel');
  await vi.advanceTimersByTimeAsync(3000);
  hear('change:beat');
  expect(kernel.get().problem).toMatch(/Nothing has been done.*gf\.get\("digits"\)\.cancel\(\)/);
  hear('msg:custom', { ...send.mock.calls[0]?.[0], result: null });
  await vi.advanceTimersByTimeAsync(0);
  expect(kernel.get().problem).toBe('');
});

test('so does one whose connection has closed', async () => {
  const { kernel, send } = widget(sweep({ ...FINISHED, state: 'paused' }));
  send.mockImplementation(() => {
    throw new Error('Cannot send');
  });
  kernel.act('cancel');
  await vi.advanceTimersByTimeAsync(3000);
  expect(kernel.get().problem).toMatch(/Nothing has been done/);
});
