import { Store } from '../api/store';

/** What the sidebar asks of the application around it. */
export interface IShell {
  openSweep: (name: string, trial?: string) => void;
  cloneSweep: (name: string) => Promise<unknown>;
  listSweeps: () => void;
  retryWithNewCode: (name: string) => Promise<unknown>;
  insertCode: (code: string) => void;
  openDashboard: (url: string) => Promise<void>;
  reload: () => void;
}

export type SectionName = 'launcher' | 'sweeps' | 'devices';

interface ILayoutState {
  /** Someone can see the sidebar. */
  watched: boolean;
  open: Record<SectionName, boolean>;
  /** The section that the user asked to be taken to. A new object for each request. */
  wanted: { section: SectionName } | null;
}

/** Which sections of the sidebar are open. Commands change it too. */
export class SidebarLayout extends Store<ILayoutState> {
  constructor() {
    super({ watched: false, open: { launcher: true, sweeps: true, devices: true }, wanted: null });
  }

  setWatched(watched: boolean): void {
    this.update({ watched });
  }

  setOpen(change: Partial<ILayoutState['open']>): void {
    this.update({ open: { ...this.get().open, ...change } });
  }

  /** Whoever comes back to running sweeps wants to see them, and the form would fill the view. */
  greet(running: boolean): void {
    if (!this._greeted && running && !this.get().wanted) {
      this.setOpen({ launcher: false });
    }
    this._greeted = true;
  }

  reveal(section: SectionName): void {
    this.update({ open: { ...this.get().open, [section]: true }, wanted: { section } });
  }

  private _greeted = false;
}
