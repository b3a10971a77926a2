import { MainAreaWidget } from '@jupyterlab/apputils';
import { ReactWidget } from '@jupyterlab/ui-components';
import type { Message } from '@lumino/messaging';
import React from 'react';

import { trans } from '../../components/i18n';
import type { ListModel } from '../../components/list/ListModel';
import { type IListActions, ListPage } from '../../components/list/ListPage';
import { farmIcon } from '../icon';

/** The tab of all sweeps. It asks the server nothing while nobody can see it. */
export class ListTab extends MainAreaWidget {
  constructor(
    readonly model: ListModel,
    actions: IListActions,
  ) {
    super({ content: ReactWidget.create(<ListPage model={model} actions={actions} />) });
    this.id = 'gpufarm-all-sweeps';
    this.title.label = trans.__('All sweeps');
    this.title.icon = farmIcon;
    document.addEventListener('visibilitychange', this._report);
  }

  dispose(): void {
    document.removeEventListener('visibilitychange', this._report);
    this.model.setActive(false);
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

  private readonly _report = (): void => this.model.setActive(this.isVisible && !document.hidden);
}
