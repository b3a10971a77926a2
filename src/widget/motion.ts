import type { SweepView } from '../api/types';

/** Whether a sweep will change with nobody acting on it. */
export function isMoving({ state, counts }: Pick<SweepView, 'state' | 'counts'>): boolean {
  return state === 'running' || counts.running > 0;
}
