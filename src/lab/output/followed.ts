import type { FarmClient, SweepAction } from '../../api/client';
import { Missing, toRefusal } from '../../api/refusal';
import type { IResumption } from '../../api/resumption';
import { Store } from '../../api/store';
import type { SweepDetail } from '../../api/types';
import { isMoving } from '../../widget/motion';
import { isSame, type SweepId } from './payload';

const MOVING_MS = 1000;
const RESTING_MS = 4000;

/** The server has no sweep of that name, or has another one under it. */
export type Absence = 'missing' | 'replaced';

/** Fetches this very sweep, and never another of its name. */
export async function lookUp(
  client: Pick<FarmClient, 'detail'>,
  id: SweepId,
): Promise<SweepDetail | Absence> {
  try {
    const detail = await client.detail(id.name);
    return isSame(id, detail.sweep) ? detail : 'replaced';
  } catch (error) {
    if (error instanceof Missing) {
      return 'missing';
    }
    throw error;
  }
}

export interface IFollowedState {
  /** The latest from the server. It stays while there is a problem. */
  detail: SweepDetail | null;
  absence: Absence | null;
  /** Why the server did not answer. */
  problem: string;
  /** Why the last button had no effect. */
  refusal: string;
}

/** Follows the sweep of one output while that is in view, and acts on it. */
export class FollowedSweep extends Store<IFollowedState> {
  constructor(
    private readonly _client: Pick<FarmClient, 'detail' | 'act'>,
    readonly id: SweepId,
  ) {
    super({ detail: null, absence: null, problem: '', refusal: '' });
  }

  setActive(active: boolean): void {
    if (active !== this._active) {
      this._active = active;
      clearTimeout(this._timer);
      if (active) {
        void this.refresh();
      }
    }
  }

  readonly act = (action: SweepAction, change?: IResumption): void => {
    this.update({ refusal: '' });
    // Actions go by name, and the name may have passed to another sweep since the last look.
    void lookUp(this._client, this.id)
      .then(found =>
        typeof found === 'string' ? null : this._client.act(this.id.name, action, change),
      )
      .catch((error: unknown) => this.update({ refusal: toRefusal(error).message }))
      .then(() => this.refresh());
  };

  /** Asks now. An answer that is still on its way is dropped. */
  async refresh(): Promise<void> {
    const turn = ++this._turn;
    clearTimeout(this._timer);
    const change = await lookUp(this._client, this.id).then(
      (found): Partial<IFollowedState> =>
        typeof found === 'string'
          ? { detail: null, absence: found, problem: '' }
          : { detail: found, absence: null, problem: '' },
      (error: unknown): Partial<IFollowedState> => ({ problem: toRefusal(error).message }),
    );
    if (turn === this._turn) {
      if (this._active) {
        const moving = change.detail && isMoving(change.detail.sweep);
        this._timer = setTimeout(() => void this.refresh(), moving ? MOVING_MS : RESTING_MS);
      }
      this.update(change);
    }
  }

  private _active = false;
  private _turn = 0;
  private _timer: ReturnType<typeof setTimeout> | undefined;
}
