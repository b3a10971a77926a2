import { Dialog, InputDialog, showDialog, showErrorMessage } from '@jupyterlab/apputils';

import type { SweepAction } from '../../api/client';
import { toRefusal } from '../../api/refusal';
import type { IResumption } from '../../api/resumption';
import type { IRankChange, SweepClient } from '../../api/sweepClient';
import type { SweepModel } from '../../api/sweepModel';
import type { Leaderboard } from '../../api/types';
import { integer } from '../../components/format';
import { trans } from '../../components/i18n';
import { cancelWarning } from '../../components/sweeps/Actions';
import { chosenIn, type Place } from '../../components/view/place';
import { download } from '../../components/view/saving/picture';

/** What the toolbar does to a sweep. It asks first where that loses something, and shows refusals. */
export class SweepActions {
  constructor(
    private readonly _client: SweepClient,
    private readonly _model: SweepModel,
    private readonly _place: Place,
  ) {}

  act(action: SweepAction, change?: IResumption): Promise<void> {
    return this._try(() => this._client.act(action, change));
  }

  /** Stores a ranking with the sweep. Once its goal is the sweep's own, the tab needs no other. */
  async rank(change: IRankChange): Promise<void> {
    await this._try(() => this._client.rank(change));
    const [{ sweep }, { metric, goal }] = [this._model.get(), this._place.get()];
    if (sweep && metric === sweep.metric && (goal ?? sweep.goal) === sweep.goal) {
      this._place.go({ metric: null, goal: null });
    }
  }

  async cancel(): Promise<void> {
    const counts = this._model.get().sweep?.counts;
    const title = trans.__('Cancel %1?', this._client.name);
    if (counts && (await confirm(title, cancelWarning(counts), trans.__('Cancel sweep')))) {
      await this.act('cancel');
    }
  }

  /** True if it is gone. */
  async delete(): Promise<boolean> {
    const title = trans.__('Delete %1?', this._client.name);
    const path = this._model.get().sweep?.path;
    const body = trans.__('Its results, logs and outputs in %1 will be removed for good.', path);
    let deleted = false;
    if (await confirm(title, body, trans.__('Delete sweep'))) {
      await this._try(async () => {
        await this._client.delete();
        deleted = true;
      });
    }
    return deleted;
  }

  addSeeds(): Promise<void> {
    return this._try(async () => {
      const { seeds, labels } = await this._client.matrix();
      const more = await howMany(trans.__('Add seeds to %1', this._client.name), {
        now: seeds.length,
        each: this._model.get().sweep?.search?.samples ?? labels.length,
        suggested: Math.min(Math.max(seeds.length, 2), 5),
        okLabel: trans.__('Add seeds'),
      });
      if (more) {
        await this._client.extend({ seeds: seeds.length + more });
      }
    });
  }

  addSamples(): Promise<void> {
    return this._try(async () => {
      const { seeds } = await this._client.matrix();
      const now = this._model.get().sweep?.search?.samples ?? 0;
      const more = await howMany(trans.__('Add samples to %1', this._client.name), {
        now,
        each: seeds.length,
        suggested: now,
        okLabel: trans.__('Add samples'),
      });
      if (more) {
        await this._client.extend({ samples: now + more });
      }
    });
  }

  export(table: 'trials' | 'summary', format: 'csv' | 'json'): Promise<void> {
    return this._try(async () => {
      const shown = table === 'summary' ? await this._shown() : {};
      const file = await this._client.export(table, format, shown);
      download(file, `${this._client.name}-${table}.${format}`);
    });
  }

  /** Hands over Python that loads the results, and gives the leaderboard that is in view. */
  insert(put: (code: string) => void): Promise<void> {
    return this._try(async () => {
      const { metric, goal } = await this._shown();
      const { sweep } = this._model.get();
      const isOwn = goal === null || (metric === sweep?.metric && goal === sweep.goal);
      const lines = [
        'import jupyter_gpufarm as gf',
        '',
        `sweep = gf.get(${JSON.stringify(this._client.name)})`,
        'results = sweep.to_pandas()',
        ...(isOwn ? [] : [`sweep.rank(${goal}=${JSON.stringify(metric)})  # as in the tab`]),
        metric ? `sweep.summary(${JSON.stringify(metric)})` : 'results',
      ];
      put(lines.join('\n'));
    });
  }

  private async _shown(): Promise<Pick<Leaderboard, 'metric' | 'goal'>> {
    const { metrics } = await this._client.matrix();
    return metrics.length
      ? this._client.ranking(chosenIn(this._place.get(), metrics))
      : { metric: null, goal: null };
  }

  private async _try(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      void showErrorMessage(trans.__('GPU Farm could not do that'), toRefusal(error).message);
    }
    await this._model.refresh();
  }
}

/** 0 if the user declines. */
async function howMany(
  title: string,
  about: { now: number; each: number; suggested: number; okLabel: string },
): Promise<number> {
  const { now, each, suggested, okLabel } = about;
  const { value } = await InputDialog.getText({
    title,
    label: trans._n(
      'How many more? It has %2 now, and each adds %3 trial.',
      'How many more? It has %2 now, and each adds %3 trials.',
      each,
      integer(now),
      integer(each),
    ),
    text: String(suggested),
    pattern: '[1-9][0-9]{0,5}',
    required: true,
    okLabel,
  });
  return Number(value);
}

async function confirm(title: string, body: string, label: string): Promise<boolean> {
  const buttons = [
    Dialog.cancelButton({ label: trans.__('Keep it') }),
    Dialog.warnButton({ label }),
  ];
  return (await showDialog({ title, body, buttons, defaultButton: 0 })).button.accept;
}
