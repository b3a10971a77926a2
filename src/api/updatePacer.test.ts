import { afterEach, beforeEach, expect, test, vi } from 'vitest';

import { overview } from '../testing/samples';
import { type Attention, UpdatePacer } from './updatePacer';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test.each([
  ['page', overview(), 12],
  ['page', overview({ sweeps: [], clusters: [] }), 1],
  ['sidebar', overview(), 0],
  ['none', overview(), 0],
])(
  'with attention on %s, case %#, the looks in a minute are counted',
  async (attention, seen, looks) => {
    const live = {
      get: () => ({ overview: seen, problem: null }),
      glance: vi.fn().mockResolvedValue(undefined),
      setActive: vi.fn(),
    };
    const pacer = new UpdatePacer(live);
    pacer.setAttention('page');
    pacer.setAttention(attention as Attention);
    await vi.advanceTimersByTimeAsync(60_000);
    expect(live.glance).toHaveBeenCalledTimes(looks);
    expect(live.setActive).toHaveBeenLastCalledWith(attention === 'sidebar');
  },
);
