import { MainAreaWidget } from '@jupyterlab/apputils';
import { ReactWidget } from '@jupyterlab/ui-components';
import type { Message } from '@lumino/messaging';

import { withoutMiddle } from '../../components/view/grid/names';
import { farmIcon } from '../icon';

/** What JupyterLab shows of a tab's title before it cuts the end off. */
const MOST_CHARACTERS = 20;

/** A tab whose model asks the server nothing while nobody can see it. */
export class WatchedTab extends MainAreaWidget {
  constructor(
    page: JSX.Element,
    title: string,
    private readonly _model: { setActive(active: boolean): void },
  ) {
    super({ content: ReactWidget.create(page) });
    this.title.label = withoutMiddle(title, MOST_CHARACTERS);
    this.title.icon = farmIcon;
    this.addClass('jp-GpuFarmView-tab');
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
}
