import { NotebookPanel } from '@jupyterlab/notebook';
import type { IRenderMime } from '@jupyterlab/rendermime';
import type { ServerConnection } from '@jupyterlab/services';
import { Panel, Widget } from '@lumino/widgets';
import React, { type ReactNode } from 'react';
import { createRoot } from 'react-dom/client';

import { trans } from '../../api/i18n';
import { Refused } from '../../api/refusal';
import type { Answer, Ask } from '../../api/source';
import type { SweepView } from '../../api/types';
import { OwnNotebook } from '../../widget/source';
import { askKernel } from '../bridge';
import { connect } from '../server';
import { FormOutput, GpusOutput, SavedCard, SweepOutput } from './cards';
import { FollowedSweep } from './followed';
import type { ResultKeeper } from './keeper';
import { type IPayload, isSame, payloadOf, type SweepId } from './payload';
import { keep } from './still';

const WIDGET_TYPE = 'application/vnd.jupyter.widget-view+json';

export interface IServices {
  settings: ServerConnection.ISettings;
  sanitizer: IRenderMime.ISanitizer;
  keeperOf: (panel: NotebookPanel) => ResultKeeper | undefined;
  openSweep: ((name: string, trial?: string) => void) | undefined;
}

/**
 * Draws a sweep, the GPUs or the form from what the server says, so it needs no kernel.
 *
 * It is safe in an untrusted notebook. The output only names a sweep, its HTML is sanitized, and
 * the form, which would run code in the kernel, is left out.
 */
export class OutputRenderer extends Panel implements IRenderMime.IRenderer {
  constructor(private readonly _services: IServices) {
    super();
    this._farm = connect(_services.settings);
    this.addWidget(this._own);
    this._observer.observe(this.node);
    document.addEventListener('visibilitychange', this._pace);
  }

  renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    this._model = model;
    this._payload = payloadOf(model.data);
    const id = this._payload?.sweep;
    if (!id || !isSame(id, this._sweep?.id)) {
      this._sweep?.setActive(false);
      this._sweep = id ? this._follow(id) : null;
      void this._sweep?.refresh(); // Even out of view, or the notebook would jump as it scrolls.
    }
    // By then it has a parent, through which it finds its notebook.
    return Promise.resolve().then(this._draw);
  }

  dispose(): void {
    if (!this.isDisposed) {
      this._observer.disconnect();
      document.removeEventListener('visibilitychange', this._pace);
      this._inView = false;
      this._pace();
      this._root.unmount();
      super.dispose();
    }
  }

  protected onAfterAttach(): void {
    this._draw();
  }

  private get _panel(): NotebookPanel | null {
    let parent = this.parent;
    while (parent && !(parent instanceof NotebookPanel)) {
      parent = parent.parent;
    }
    return parent;
  }

  private _follow(id: SweepId): FollowedSweep {
    const sweep = new FollowedSweep(this._farm.client, id);
    let seen = sweep.get().detail;
    sweep.subscribe(() => {
      const [{ detail }, panel] = [sweep.get(), this._panel];
      if (detail && detail !== seen && panel && this._model) {
        seen = detail;
        this._services.keeperOf(panel)?.heard(this._model, detail);
      }
    });
    return sweep;
  }

  private readonly _draw = (): void => {
    if (!this.isDisposed && this._model) {
      this._panel?.sessionContext.statusChanged.connect(this._onKernelStatus, this);
      this._panel?.sessionContext.kernelChanged.connect(this._onKernelStatus, this);
      this._chooseWidget();
      this._root.render(this._card(this._model));
      this._pace();
    }
  };

  private readonly _onKernelStatus = (): void => {
    if (this._model && WIDGET_TYPE in this._model.data) {
      this._draw();
    }
  };

  /**
   * A kernel adds an ipywidget when this server may not see its sweeps, as when it has a
   * GPUFARM_HOME of its own. That widget is shown for as long as the kernel has it.
   */
  private _chooseWidget(): void {
    const [model, panel] = [this._model, this._panel];
    const { model_id: id } = Object(model?.data[WIDGET_TYPE]) as { model_id?: string };
    const registry = panel?.content.rendermime;
    const alive = Boolean(
      id && model?.trusted && panel?.sessionContext.session?.kernel?.hasComm(id),
    );
    if (alive && model && !this._widget && registry?.getFactory(WIDGET_TYPE)) {
      this._widget = registry.createRenderer(WIDGET_TYPE);
      this.addWidget(this._widget);
      void this._widget.renderModel(model);
    } else if (!alive) {
      this._widget?.dispose();
      this._widget = null;
    }
  }

  private _card(model: IRenderMime.IMimeModel): ReactNode {
    const { sanitizer, openSweep } = this._services;
    const saved = model.data['text/html'];
    const html = typeof saved === 'string' ? sanitizer.sanitize(saved) : '';
    const [view, sweep, panel] = [this._payload?.view, this._sweep, this._panel];
    if (this._widget) {
      return null;
    }
    if (view === 'gpus') {
      return <GpusOutput live={this._farm.live} />;
    }
    if (view === 'form' && model.trusted && panel) {
      const { client } = this._farm;
      this._notebook ??= new OwnNotebook(this._ask, request => client.plan(request));
      return <FormOutput client={client} notebook={this._notebook} sweep={sweep} html={html} />;
    }
    if (sweep) {
      return <SweepOutput sweep={sweep} html={html} onOpen={openSweep} />;
    }
    return view === 'form' ? (
      <SavedCard why={trans.__('To launch a sweep, run this cell in a notebook.')} html="" />
    ) : (
      <SavedCard why={trans.__('This output is damaged. Run its cell again.')} html={html} />
    );
  }

  /** Asks the notebook's kernel. After a launch, the output holds the new sweep. */
  private readonly _ask: Ask = async question => {
    if (question.about) {
      return this._farm.client.advice(question.about) as Promise<Answer<typeof question.op>>;
    }
    const kernel = this._panel?.sessionContext.session?.kernel;
    if (!kernel) {
      throw new Refused(
        trans.__(
          'This notebook has no kernel. Start one, and run the cell that defines your function.',
        ),
      );
    }
    const answer = await askKernel(kernel, question);
    if (question.op === 'launch') {
      await this._adopt(answer as SweepView);
    }
    return answer;
  };

  private async _adopt(view: SweepView): Promise<void> {
    const sweep = this._follow(view);
    await sweep.refresh(); // So that the form gives way to it in one step, and keeps the focus.
    if (this._model && !this.isDisposed) {
      this._sweep?.setActive(false);
      this._sweep = sweep;
      keep(this._model, sweep.get().detail ?? { sweep: view });
    }
  }

  private readonly _pace = (): void => {
    const active = this._inView && !document.hidden && !this._widget;
    this._sweep?.setActive(active);
    this._farm.live.setActive(active && this._payload?.view === 'gpus');
  };

  private readonly _observer = new IntersectionObserver(entries => {
    this._inView = entries.at(-1)?.isIntersecting ?? false;
    this._pace();
  });

  private readonly _farm: ReturnType<typeof connect>;
  private readonly _own = new Widget();
  private readonly _root = createRoot(this._own.node);
  private _model: IRenderMime.IMimeModel | null = null;
  private _payload: IPayload | null = null;
  private _sweep: FollowedSweep | null = null;
  private _notebook: OwnNotebook | null = null;
  private _widget: IRenderMime.IRenderer | null = null;
  private _inView = false;
}
