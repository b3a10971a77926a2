import { MainAreaWidget } from '@jupyterlab/apputils';
import { ReactWidget } from '@jupyterlab/ui-components';
import type { Message } from '@lumino/messaging';
import React from 'react';

import type { SweepClient } from '../../api/sweepClient';
import { SweepModel } from '../../api/sweepModel';
import { trans } from '../../components/i18n';
import type { IViewActions } from '../../components/view/pane';
import { Place } from '../../components/view/place';
import { SweepPage } from '../../components/view/SweepPage';
import { farmIcon } from '../icon';
import { SweepActions } from './actions';
import { fillToolbar, type IHost } from './toolbar';

/** The tab of one sweep. It asks the server nothing while nobody can see it. */
export class SweepTab extends MainAreaWidget {
  readonly name: string;
  readonly place: Place;

  constructor(client: SweepClient, host: IHost) {
    const [model, place] = [new SweepModel(client), new Place()];
    const actions = new SweepActions(client, model, place);
    const offered: IViewActions = {
      ...host.followUp(client.name),
      addSeeds: () => void actions.addSeeds(),
      addSamples: () => void actions.addSamples(),
      resume: change => void actions.act('resume', change),
    };
    super({
      content: ReactWidget.create(<SweepPage {...{ client, model, place }} actions={offered} />),
    });
    this.name = client.name;
    this.place = place;
    this._model = model;
    this.id = `gpufarm-sweep-${encodeURIComponent(client.name)}`;
    this.title.label = client.name;
    this.title.caption = trans.__('Sweep %1', client.name);
    this.title.icon = farmIcon;
    this.addClass('jp-GpuFarmView-tab');
    fillToolbar(this, model, actions, host);
    document.addEventListener('visibilitychange', this._report);
  }

  dispose(): void {
    document.removeEventListener('visibilitychange', this._report);
    this._model.setActive(false);
    super.dispose();
  }

  protected onAfterAttach(message: Message): void {
    super.onAfterAttach(message);
    this._report();
  }

  protected onAfterShow(): void {
    this._report();
  }

  protected onAfterHide(): void {
    this._report();
  }

  private readonly _report = (): void => this._model.setActive(this.isVisible && !document.hidden);
  private readonly _model: SweepModel;
}
