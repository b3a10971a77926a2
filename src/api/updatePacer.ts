import type { LiveModel } from './live';

const BUSY_MS = 5000;
const QUIET_MS = 60_000;
const SOON_MS = 500;

/** Who can see what: the sidebar, only the rest of the page, or nothing. */
export type Attention = 'sidebar' | 'page' | 'none';

/**
 * Sets the pace of updates. The sidebar gets the socket. Behind it, the status bar and the
 * notifications get a look now and then. A hidden page gets nothing.
 */
export class UpdatePacer {
  constructor(private readonly _live: Pick<LiveModel, 'get' | 'glance' | 'setActive'>) {}

  setAttention(attention: Attention): void {
    if (attention !== this._attention) {
      this._attention = attention;
      this._live.setActive(attention === 'sidebar');
      this.lookSoon();
    }
  }

  /** Something may have been launched. */
  lookSoon(): void {
    this._schedule(SOON_MS);
  }

  private _schedule(delay: number): void {
    clearTimeout(this._timer);
    if (this._attention === 'page') {
      this._timer = setTimeout(() => void this._look(), delay);
    }
  }

  private async _look(): Promise<void> {
    const timer = this._timer;
    await this._live.glance();
    const { overview } = this._live.get();
    const busy = overview?.clusters.length || overview?.sweeps.some(s => s.state === 'running');
    if (timer === this._timer) {
      this._schedule(busy ? BUSY_MS : QUIET_MS);
    }
  }

  private _attention: Attention = 'none';
  private _timer: ReturnType<typeof setTimeout> | undefined;
}
