import { toRefusal } from '../../api/refusal';
import { Store } from '../../api/store';
import type { SweepView } from '../../api/types';

const PERIOD_MS = 4000;
const ORDERS = ['name', 'launched', 'size'] as const;
export type Order = (typeof ORDERS)[number];

interface IListState {
  /** The latest from the server. They stay while there is a problem. */
  sweeps: SweepView[] | null;
  problem: string | null;
  search: string;
  order: Order;
}

/** All sweeps, fetched again while someone looks at them. */
export class ListModel extends Store<IListState> {
  constructor(private readonly _fetch: () => Promise<SweepView[]>) {
    super({ sweeps: null, problem: null, search: '', order: 'launched' });
  }

  /** Takes what is valid, which may come from a command's arguments. */
  show({ search, order }: Record<string, unknown>): void {
    const known = ORDERS.find(each => each === order);
    this.update({ ...(typeof search === 'string' && { search }), ...(known && { order: known }) });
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

  /** Asks now. An answer that is still on its way is dropped. */
  async refresh(): Promise<void> {
    const turn = ++this._turn;
    clearTimeout(this._timer);
    const change = await this._fetch().then(
      sweeps => ({ sweeps, problem: null }),
      (error: unknown) => ({ problem: toRefusal(error).message }),
    );
    if (turn === this._turn) {
      if (this._active) {
        this._timer = setTimeout(() => void this.refresh(), PERIOD_MS);
      }
      this.update(change);
    }
  }

  private _active = false;
  private _turn = 0;
  private _timer: ReturnType<typeof setTimeout> | undefined;
}

/** Such as "2026-03-02 18:40", in the browser's time zone. */
export function launchTime({ created }: SweepView): string {
  const offset = new Date(1000 * created).getTimezoneOffset();
  return new Date(1000 * (created - 60 * offset)).toISOString().slice(0, 16).replace('T', ' ');
}

const COMPARE: Record<Order, (a: SweepView, b: SweepView) => number> = {
  name: (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }),
  launched: (a, b) => b.created - a.created,
  size: (a, b) => (b.size ?? -1) - (a.size ?? -1),
};

/** The sweeps that have every word of `search`, in order. */
export function listed(sweeps: SweepView[], search: string, order: Order): SweepView[] {
  const words = search.toLowerCase().split(/\s+/);
  return sweeps
    .filter(sweep => {
      const { name, code, description, state, counts } = sweep;
      const parts = [name, code, description, state, launchTime(sweep)];
      const text = [...parts, counts.failed > 0 ? 'failed' : ''].join('\n').toLowerCase();
      return words.every(word => text.includes(word));
    })
    .sort(COMPARE[order]);
}
