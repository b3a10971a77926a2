import { act, renderHook } from '@testing-library/react';
import { expect, test, vi } from 'vitest';

import { useAttempt } from './useAttempt';

test('work is done once, even if it is asked for again before React has drawn', async () => {
  const { result } = renderHook(useAttempt);
  const work = vi.fn(() => Promise.resolve());
  await act(async () => {
    result.current.run(work);
    result.current.run(work);
    await Promise.resolve();
  });
  expect(work).toHaveBeenCalledTimes(1);
  await act(() => Promise.resolve(result.current.run(work)));
  expect(work).toHaveBeenCalledTimes(2);
});
