import { Missing, toRefusal } from './refusal';
import { Store } from './store';
import type { SweepClient } from './sweepClient';
import type { SweepView } from './types';

export interface ISweepState {
  /** The latest from the server. It stays while there is a problem. */
  sweep: SweepView | null;
  /** Why `sweep` is stale. */
  problem: string | null;
  /** The server has no sweep of this name. */
  gone: boolean;
  /** Someone can see it. */
  active: boolean;
  /** Grows when a trial has changed its state or the goal has changed, so results are worth fetching again. */
  revision: number;
  /** Grows with `revision`, and all the time while trials run: for curves and logs. */
  beat: number;
}

const RUNNING_MS = 1000;
const RESTING_MS = 3000;

/** Follows the status of one sweep while active. It is small, and tells when to fetch the rest. */
export class SweepModel extends Store<ISweepState> {
  constructor(private readonly _client: Pick<SweepClient, 'status'>) {
    super({ sweep: null, problem: null, gone: false, active: false, revision: 0, beat: 0 });
  }

  setActive(active: boolean): void {
    if (active !== this.get().active) {
      this.update({ active });
      void this.refresh();
    }
  }

  /** Asks now, if active. An answer that is still on its way is dropped. */
  async refresh(): Promise<void> {
    const turn = ++this._turn;
    clearTimeout(this._timer);
    if (!this.get().active) {
      return;
    }
    const change = await this._client.status().then(
      sweep => this._heard(sweep),
      (error: unknown): Partial<ISweepState> =>
        error instanceof Missing
          ? { sweep: null, problem: null, gone: true }
          : { problem: toRefusal(error).message },
    );
    if (turn === this._turn) {
      const busy = change.sweep?.state === 'running' || change.sweep?.counts.running;
      this._timer = setTimeout(() => void this.refresh(), busy ? RUNNING_MS : RESTING_MS);
      this.update(change);
    }
  }

  private _heard(sweep: SweepView): Partial<ISweepState> {
    const { sweep: before, problem, revision, beat } = this.get();
    const changed = problem !== null || !before || fingerprint(before) !== fingerprint(sweep);
    return {
      sweep,
      problem: null,
      gone: false,
      revision: revision + Number(changed),
      beat: beat + Number(changed || sweep.counts.running > 0),
    };
  }

  private _turn = 0;
  private _timer: ReturnType<typeof setTimeout> | undefined;
}

/** Changes when the sweep is ranked in another way, or ends. */
export function rankedBy({ metric, goal, rank_by, average_over, state }: SweepView): string {
  return JSON.stringify([metric, goal, rank_by, average_over, state]);
}

/** Includes the hours, since a retry that fails between two polls changes no count. */
function fingerprint(sweep: SweepView): string {
  const { created, counts, usage } = sweep;
  const hours = counts.running ? null : usage.used_hours;
  return JSON.stringify([created, counts, hours, rankedBy(sweep)]);
}
