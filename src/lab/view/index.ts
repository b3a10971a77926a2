import {
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin,
} from '@jupyterlab/application';
import { WidgetTracker } from '@jupyterlab/apputils';
import { INotebookTracker } from '@jupyterlab/notebook';

import { trans } from '../../components/i18n';
import { followUpOf } from '../followUp/commandIds';
import { insertCode } from '../insert';
import { connectSweep } from './connect';
import { SweepTab } from './tab';
import type { IHost } from './toolbar';

const OPEN = 'gpufarm:open-sweep';

function activate(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  restorer: ILayoutRestorer | null,
): void {
  const tabs = new WidgetTracker<SweepTab>({ namespace: 'gpufarm-sweep' });
  const host: IHost = {
    followUp: name => followUpOf(app.commands, name),
    insert: code => insertCode(app, notebooks, code),
    clone: name => void app.commands.execute('gpufarm:clone-sweep', { name }),
  };
  const create = (name: string) => {
    const tab = new SweepTab(connectSweep(name, app.serviceManager.serverSettings), host);
    app.shell.add(tab, 'main');
    void tabs.add(tab);
    tab.place.subscribe(() => void tabs.save(tab));
    return tab;
  };

  app.commands.addCommand(OPEN, {
    label: () => trans.__('Open Sweep'),
    describedBy: {
      args: {
        type: 'object',
        required: ['name'],
        properties: {
          name: { type: 'string' },
          trial: { type: ['string', 'null'], description: 'The id of a trial to show' },
        },
      },
    },
    execute: args => {
      const { name } = args;
      if (typeof name !== 'string' || !name) {
        throw new TypeError(`${OPEN} needs the name of a sweep.`);
      }
      const tab = tabs.find(each => each.name === name) ?? create(name);
      tab.place.restore(args);
      app.shell.activateById(tab.id);
    },
  });
  void restorer?.restore(tabs, {
    command: OPEN,
    name: tab => tab.name,
    args: tab => ({ name: tab.name, ...tab.place.get() }),
  });
}

export const sweepView: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-gpufarm:sweep-view',
  description: 'Shows the results of a sweep in a tab of its own.',
  autoStart: true,
  requires: [INotebookTracker],
  optional: [ILayoutRestorer],
  activate,
};
