import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel } from '@jupyterlab/services';

import { trans } from '../api/i18n';
import { Refused, toRefusal } from '../api/refusal';
import type { Answer, ISourceState, Op, Question } from '../api/source';
import { Store } from '../api/store';
import { askKernel } from './bridge';

/** The part of JupyterLab's `ICodeCellModel` that is read here. */
interface ICellModel {
  type: string;
  sharedModel: { getSource(): string };
  executionCount?: number | null;
  isDirty?: boolean;
}

const noKernel = () => trans.__('This notebook has no kernel. Start one, then run its cells.');
/** Most cells end sooner, and a message that flickers is worse than none. */
const BUSY_AFTER_MS = 1000;
const TYPING_PAUSE_MS = 200;

/** The functions of the current notebook. It asks the kernel only while active. */
export class NotebookFunctions extends Store<ISourceState> {
  constructor(tracker: INotebookTracker) {
    super({ notebook: null, path: null, functions: null, busy: false, problem: null, revision: 0 });
    tracker.currentChanged.connect((_, panel) => this._follow(panel));
    this._follow(tracker.currentWidget);
  }

  setActive(active: boolean): void {
    if (active !== this._active) {
      this._active = active;
      this.refresh();
    }
  }

  /** Asks again. Calls that come while the kernel is being asked share one more request. */
  refresh(): void {
    const kernel = this._kernel;
    this._onEdit();
    if (!this._active || !kernel) {
      return;
    }
    this._outdated = true;
    if (this._asking !== kernel) {
      void this._list(kernel);
    }
  }

  /** Says that the code, here or in a file, may have changed. */
  touch(): void {
    this.update({ revision: this.get().revision + 1 });
  }

  async ask<O extends Op>(question: Question<O>): Promise<Answer<O>> {
    if (!this._kernel) {
      throw new Refused(noKernel());
    }
    return askKernel(this._kernel, question);
  }

  private get _kernel(): Kernel.IKernelConnection | null {
    return this._panel?.sessionContext.session?.kernel ?? null;
  }

  private async _list(kernel: Kernel.IKernelConnection): Promise<void> {
    this._asking = kernel;
    while (this._outdated && this._active && kernel === this._kernel) {
      this._outdated = false;
      const change = await askKernel(kernel, { op: 'functions' }).then(
        functions => ({ functions, problem: null }),
        (error: unknown) => ({ functions: null, problem: toRefusal(error).message }),
      );
      if (kernel === this._kernel) {
        this.update(change);
      }
    }
    if (this._asking === kernel) {
      this._asking = null;
    }
  }

  private _follow(panel: NotebookPanel | null): void {
    this._panel?.sessionContext.kernelChanged.disconnect(this._reset);
    this._panel?.sessionContext.statusChanged.disconnect(this._onStatus);
    this._panel?.context.pathChanged.disconnect(this._reset);
    this._panel?.context.model.contentChanged.disconnect(this._onEdit);
    this._panel = panel;
    panel?.context.model.contentChanged.connect(this._onEdit);
    panel?.sessionContext.kernelChanged.connect(this._reset);
    panel?.sessionContext.statusChanged.connect(this._onStatus);
    panel?.context.pathChanged.connect(this._reset);
    void panel?.sessionContext.ready.then(() => {
      if (panel === this._panel && !this._kernel) {
        this._reset();
      }
    });
    this._reset();
  }

  private readonly _reset = (): void => {
    const lacksKernel = this._panel?.sessionContext.isReady && !this._kernel;
    this.update({
      notebook: this._panel?.context.localPath.split('/').pop() ?? null,
      path: this._panel?.context.path ?? null,
      functions: null,
      cells: [],
      problem: lacksKernel ? noKernel() : null,
    });
    this._watchBusy();
    this.refresh();
  };

  private readonly _onEdit = (): void => {
    clearTimeout(this._editTimer);
    if (this._active) {
      this._editTimer = setTimeout(() => this._readCells(), TYPING_PAUSE_MS);
    }
  };

  private _readCells(): void {
    const models: ICellModel[] = [...(this._panel?.context.model.cells ?? [])];
    const cells = models.flatMap(({ type, sharedModel, executionCount, isDirty }, index) => {
      const hasRun = executionCount !== null;
      const cell = {
        number: index + 1,
        source: sharedModel.getSource(),
        hasRun,
        edited: Boolean(isDirty),
      };
      return type === 'code' ? [cell] : [];
    });
    this.update({ cells });
  }

  private readonly _onStatus = (_: unknown, status: Kernel.Status): void => {
    if (status === 'restarting' || status === 'autorestarting') {
      this._restarted = true;
      this.update({ functions: null, problem: null });
    } else if (status === 'idle' && this._restarted) {
      this._restarted = false;
      this.refresh();
    }
    this._watchBusy();
  };

  private _watchBusy(): void {
    clearTimeout(this._busyTimer);
    if (this._kernel?.status === 'busy') {
      this._busyTimer = setTimeout(() => this.update({ busy: true }), BUSY_AFTER_MS);
    } else if (this.get().busy) {
      this.update({ busy: false });
    }
  }

  private _panel: NotebookPanel | null = null;
  private _asking: Kernel.IKernelConnection | null = null;
  private _busyTimer: ReturnType<typeof setTimeout> | undefined;
  private _editTimer: ReturnType<typeof setTimeout> | undefined;
  private _active = false;
  private _outdated = false;
  private _restarted = false;
}
