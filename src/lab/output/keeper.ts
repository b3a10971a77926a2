import type { FarmClient } from '../../api/client';
import type { SweepDetail } from '../../api/types';
import { isMoving } from '../../widget/motion';
import { lookUp } from './followed';
import { isCurrent, isSame, payloadOf } from './payload';
import { keep, type Output } from './still';

const MOVING_MS = 3000;
const RESTING_MS = 15_000;

/**
 * Keeps the results in one notebook's outputs up to date, whether they are in view or not.
 *
 * Each write marks the notebook as changed. So it writes when a sweep has come to rest, and a
 * running sweep's progress only as the notebook is being saved anyway.
 */
export class ResultKeeper {
  constructor(
    private readonly _client: Pick<FarmClient, 'detail' | 'status'>,
    private readonly _outputs: () => Output[],
  ) {}

  /** Takes what the server has just said of an output's sweep. */
  heard(output: Output, detail: SweepDetail): void {
    const payload = payloadOf(output.data);
    this._unsaved.delete(output);
    if (!payload || !isSame(detail.sweep, payload.sweep) || isCurrent(payload, detail.sweep)) {
      return;
    }
    if (isMoving(detail.sweep)) {
      this._unsaved.set(output, detail);
    } else {
      keep(output, detail);
    }
  }

  beforeSave(): void {
    for (const output of this._outputs()) {
      const detail = this._unsaved.get(output);
      this._unsaved.delete(output);
      if (detail && isSame(detail.sweep, payloadOf(output.data)?.sweep)) {
        keep(output, detail);
      }
    }
  }

  /** Looks now, and from then on until it is disposed. */
  async check(): Promise<void> {
    const turn = ++this._turn;
    clearTimeout(this._timer);
    // The outputs say so if the server does not answer.
    const moving = await this._look(turn).catch(() => false);
    if (turn === this._turn) {
      this._timer = setTimeout(() => void this.check(), moving ? MOVING_MS : RESTING_MS);
    }
  }

  dispose(): void {
    this._turn++;
    clearTimeout(this._timer);
  }

  /** Returns whether any sweep is moving. */
  private async _look(turn: number): Promise<boolean> {
    const shown = this._outputs().flatMap(output => {
      const payload = payloadOf(output.data);
      return payload?.sweep ? [{ output, payload, id: payload.sweep }] : [];
    });
    // The overview is cheap, but has only the recent sweeps. An older one is fetched once.
    const recent = shown.length ? (await this._client.status()).sweeps : [];
    for (const { output, payload, id } of shown) {
      const view = recent.find(sweep => isSame(id, sweep));
      if (view ? !isCurrent(payload, view) : !this._settled.has(output)) {
        const found = await lookUp(this._client, id).catch(() => null);
        if (turn !== this._turn) {
          return false;
        }
        if (found && typeof found !== 'string') {
          this.heard(output, found);
        }
        if (found && !view) {
          this._settled.add(output);
        }
      }
      if (view) {
        this._settled.delete(output);
      }
    }
    return recent.some(sweep => isMoving(sweep) && shown.some(({ id }) => isSame(id, sweep)));
  }

  private _turn = 0;
  private _timer: ReturnType<typeof setTimeout> | undefined;
  private readonly _unsaved = new WeakMap<Output, SweepDetail>();
  private readonly _settled = new WeakSet<Output>();
}
