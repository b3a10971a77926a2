import type { SweepView } from './types';

export interface IMilestone {
  kind: 'failure' | 'end';
  sweep: SweepView;
}

/** Finds what is worth a notification: a sweep's first failure, and its end. */
export class MilestoneFinder {
  /** Returns the milestones since the last call. The first call returns none. */
  read(sweeps: SweepView[]): IMilestone[] {
    const found: IMilestone[] = [];
    for (const sweep of sweeps) {
      const key = `${sweep.created} ${sweep.name}`;
      const ended = sweep.state === 'finished' || sweep.state === 'cancelled';
      const failed = sweep.counts.failed > 0;
      // An old sweep can come back into the overview, when a newer one is deleted.
      const fresh = sweep.created > this._newest;
      const told = this._told.get(key) ?? { ended: ended && !fresh, failed: failed && !fresh };
      if (sweep.state === 'finished' && !told.ended) {
        found.push({ kind: 'end', sweep });
      } else if (!ended && failed && !told.failed) {
        found.push({ kind: 'failure', sweep });
      }
      this._told.set(key, { ended, failed: failed || (told.failed && !told.ended) });
    }
    const known = Number.isFinite(this._newest) ? this._newest : 0;
    this._newest = sweeps.reduce((newest, { created }) => Math.max(newest, created), known);
    return found;
  }

  private _newest = Infinity;
  private readonly _told = new Map<string, { ended: boolean; failed: boolean }>();
}
