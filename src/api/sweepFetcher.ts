import { toRefusal } from './refusal';
import { Store } from './store';

export interface IFetched<T> {
  /** The latest answer. It stays until the next one does, so nothing blinks. */
  data: T | null;
  problem: string | null;
}

interface IWish<T> {
  load: () => Promise<T>;
  version: number;
  /** It changes all the time, so it is asked for again without waiting for a new version. */
  live?: boolean;
}

const LEAST_GAP_MS = 500;
const LONGEST_GAP_MS = 15_000;
const RETRY_MS = 5000;
/** The server spends at most about a fifth of its time on refreshing one thing. */
const GAP_FACTOR = 4;
/** A live answer this quick is refreshed at the shortest gap, so a report shows within 1.5 s. */
const QUICK_MS = 300;
/** So is a single answer up to this slow, since one busy moment says little about the next. */
const HICCUP_MS = 1000;

/** Keeps one answer current. A new question is asked at once; the same one again, at a slow pace. */
export class Fetcher<T> extends Store<IFetched<T>> {
  constructor() {
    super({ data: null, problem: null });
  }

  /** With null, it stops fetching. */
  want(wish: IWish<T> | null): void {
    this._wish = wish;
    this._schedule();
  }

  private _schedule(): void {
    clearTimeout(this._timer);
    const [wish, asked] = [this._wish, this._asked];
    const due = wish?.live || wish?.version !== asked?.version || this.get().problem;
    if (wish && wish.load !== asked?.load) {
      void this._ask(wish);
    } else if (wish && !this._waiting && due) {
      this._timer = setTimeout(() => void this._ask(wish), this._notBefore - Date.now());
    }
  }

  private async _ask(wish: IWish<T>): Promise<void> {
    const began = Date.now();
    const asked = (this._asked = { ...wish });
    this._waiting = true;
    const change = await wish.load().then(
      data => ({ data, problem: null }),
      (error: unknown) => ({ problem: toRefusal(error).message }),
    );
    if (asked === this._asked) {
      const took = Date.now() - began;
      const allowed = this._wasQuick ? HICCUP_MS : QUICK_MS;
      const earned = wish.live && took < allowed ? 0 : GAP_FACTOR * took;
      this._wasQuick = took < QUICK_MS;
      const gap = Math.min(Math.max(LEAST_GAP_MS, earned), LONGEST_GAP_MS);
      this._notBefore = Date.now() + (change.problem === null ? gap : RETRY_MS);
      this._waiting = false;
      this.update(change);
      this._schedule();
    }
  }

  private _wish: IWish<T> | null = null;
  private _asked: IWish<T> | null = null;
  private _waiting = false;
  private _wasQuick = true;
  private _notBefore = 0;
  private _timer: ReturnType<typeof setTimeout> | undefined;
}
