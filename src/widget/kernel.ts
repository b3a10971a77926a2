import type { SweepAction } from '../api/client';
import { trans } from '../api/i18n';
import { unwrap } from '../api/refusal';
import type { IResumption } from '../api/resumption';
import type { Reply } from '../api/source';
import { Store } from '../api/store';
import { restoreHearing } from './hearing';
import type { IModel } from './model';
import { isMoving } from './motion';
import { OwnNotebook } from './source';

/** While something runs, the kernel sends news more often than this. */
const QUIET_MS = 5000;
const ANSWER_MS = 3000;

interface IKernelState {
  /** Why what is shown may be out of date, or why a button has had no effect. */
  problem: string;
}

/**
 * The kernel behind a widget, reached by custom messages.
 *
 * Nothing tells a widget that its kernel has gone, so it goes by silence. First it asks for its
 * state again, since the last update may have been dropped while the widget was loading.
 */
export class WidgetKernel extends Store<IKernelState> {
  constructor(private readonly _model: IModel) {
    super({ problem: '' });
    _model.on('msg:custom', this._onMessage);
    _model.on('change:beat', this._onNews);
    this._hearing = restoreHearing(_model);
    this._onNews();
  }

  readonly notebook = new OwnNotebook(
    bridge => this._call({ bridge }),
    plan => this._call({ plan }),
  );

  readonly act = (action: SweepAction, change?: IResumption): void => {
    const name = this._model.get('detail')?.sweep.name ?? '';
    const given = [
      change?.stopped && 'stopped=True',
      change?.max_gpu_hours && `max_gpu_hours=${change.max_gpu_hours}`,
    ].filter(Boolean);
    const late = setTimeout(() => {
      this._unanswered = trans.__(
        'Nothing has been done yet, because the kernel does not answer. If a cell is running, interrupt it. If the kernel was stopped or restarted, run %1 in a cell.',
        `gf.get(${JSON.stringify(name)}).${action}(${given.join(', ')})`,
      );
      this._show();
    }, ANSWER_MS);
    // The kernel answers as it begins. A refusal comes in the trait `error`.
    void this._call({ action, ...change }).then(() => {
      clearTimeout(late);
      this._unanswered = '';
      this._show();
    });
  };

  dispose(): void {
    clearTimeout(this._watch);
    this._model.off('msg:custom', this._onMessage);
    this._model.off('change:beat', this._onNews);
  }

  private async _call<T>(message: object): Promise<T> {
    // Every view of the widget hears every reply, so a counter would not do.
    const id = Math.random().toString(36).slice(2);
    await this._hearing;
    const reply = await new Promise(resolve => {
      this._waiting.set(id, resolve);
      this._send({ id, ...message });
    });
    return unwrap(reply as Reply<T>);
  }

  private _send(message: object): void {
    try {
      this._model.send(message);
    } catch {
      // A closed connection is reported like any other silence.
    }
  }

  private readonly _onMessage = (message: unknown): void => {
    const { id } = message as { id: string };
    this._waiting.get(id)?.(message);
    this._waiting.delete(id);
    this._onNews();
  };

  private readonly _onNews = (): void => {
    this._silent = false;
    this._show();
    this._listen();
  };

  private _listen(): void {
    clearTimeout(this._watch);
    this._watch = setTimeout(() => {
      if (!this._expectsNews()) {
        return this._listen();
      }
      this._send({ again: true });
      this._watch = setTimeout(() => {
        this._silent = true;
        this._show();
      }, ANSWER_MS);
    }, QUIET_MS);
  }

  private _expectsNews(): boolean {
    const sweep = this._model.get('detail')?.sweep;
    const clusters = this._model.get('overview')?.clusters ?? [];
    const live = (sweep && isMoving(sweep)) || clusters.length > 0;
    return this._waiting.size > 0 || (live && !this._model.get('error'));
  }

  private _show(): void {
    const silence = trans.__(
      'The kernel does not answer, so this may be out of date. Sweeps go on without it. If it was stopped or restarted, show this again in a new cell.',
    );
    const problem = this._unanswered || (this._silent ? silence : '');
    if (problem !== this.get().problem) {
      this.update({ problem });
    }
  }

  private readonly _hearing: Promise<void>;
  private _silent = false;
  private _unanswered = '';
  private _watch: ReturnType<typeof setTimeout> | undefined;
  private readonly _waiting = new Map<string, (reply: unknown) => void>();
}
