import {
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin,
} from '@jupyterlab/application';
import { ICommandPalette, WidgetTracker } from '@jupyterlab/apputils';

import { trans } from '../../components/i18n';
import { ListModel } from '../../components/list/ListModel';
import { Commands } from '../commands';
import { followUpOf } from '../followUp/commandIds';
import { connectFollowUp } from '../followUp/connect';
import { connect } from '../server';
import { ListTab } from './tab';

export const LIST_SWEEPS = 'gpufarm:list-sweeps';

function activate(
  app: JupyterFrontEnd,
  restorer: ILayoutRestorer | null,
  palette: ICommandPalette | null,
): void {
  const { commands, serviceManager } = app;
  const settings = serviceManager.serverSettings;
  const { client } = connect(settings);
  const tabs = new WidgetTracker<ListTab>({ namespace: 'gpufarm-all-sweeps' });
  const create = () => {
    const tab = new ListTab(new ListModel(() => client.sweeps()), {
      open: name => void commands.execute(Commands.openSweep, { name }),
      compare: names => commands.execute('gpufarm:compare-sweeps', { names }),
      freeSpace: name => followUpOf(commands, name).freeSpace(),
      delete: name => connectFollowUp(name, settings).delete(),
    });
    app.shell.add(tab, 'main');
    void tabs.add(tab);
    let saved = '';
    tab.model.subscribe(() => {
      const now = JSON.stringify(argsOf(tab));
      if (now !== saved) {
        saved = now;
        void tabs.save(tab);
      }
    });
    return tab;
  };

  commands.addCommand(LIST_SWEEPS, {
    label: () => trans.__('Show All Sweeps'),
    describedBy: { args: { type: 'object', properties: { search: { type: 'string' } } } },
    execute: args => {
      const tab = tabs.find(() => true) ?? create();
      tab.model.show(args);
      app.shell.activateById(tab.id);
    },
  });
  palette?.addItem({ command: LIST_SWEEPS, category: 'GPU Farm' });
  void restorer?.restore(tabs, { command: LIST_SWEEPS, name: () => 'all', args: argsOf });
}

function argsOf({ model }: ListTab): Record<string, string> {
  const { search, order } = model.get();
  return { search, order };
}

export const sweepList: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-gpufarm:sweep-list',
  description: 'Lists all sweeps in a tab, to search, compare and delete them.',
  autoStart: true,
  optional: [ILayoutRestorer, ICommandPalette],
  activate,
};
