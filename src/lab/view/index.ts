import {
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin,
} from '@jupyterlab/application';
import { showErrorMessage, WidgetTracker } from '@jupyterlab/apputils';
import { INotebookTracker } from '@jupyterlab/notebook';

import { FarmClient } from '../../api/client';
import { toRefusal } from '../../api/refusal';
import { Comparison } from '../../api/sweepComparison';
import { trans } from '../../components/i18n';
import { followUpOf } from '../followUp/commandIds';
import { insertCode } from '../insert';
import { chooseSweeps } from './chooseSweeps';
import { connectSweep, transportOf } from './connect';
import { CompareTab, comparisonId, SweepTab } from './tab';
import type { IHost } from './toolbar';

const OPEN = 'gpufarm:open-sweep';
const COMPARE = 'gpufarm:compare-sweeps';

/** Lets the user pick the sweeps to compare one with, and opens the comparison. */
async function compareWith(app: JupyterFrontEnd, name: string): Promise<void> {
  try {
    const farm = new FarmClient(transportOf(app.serviceManager.serverSettings));
    const others = await chooseSweeps(name, await farm.sweeps());
    if (others.length > 0) {
      await app.commands.execute(COMPARE, { names: [name, ...others] });
    }
  } catch (error) {
    void showErrorMessage(trans.__('GPU Farm could not do that'), toRefusal(error).message);
  }
}

function addComparing(app: JupyterFrontEnd, restorer: ILayoutRestorer | null): void {
  const tabs = new WidgetTracker<CompareTab>({ namespace: 'gpufarm-comparison' });
  const create = (names: string[]) => {
    const settings = app.serviceManager.serverSettings;
    const clients = names.map(name => connectSweep(name, settings));
    const tab = new CompareTab(
      new Comparison(clients, transportOf(settings)),
      (name, trial) => void app.commands.execute(OPEN, { name, trial }),
    );
    app.shell.add(tab, 'main');
    void tabs.add(tab);
    tab.place.subscribe(() => void tabs.save(tab));
    return tab;
  };

  app.commands.addCommand(COMPARE, {
    label: () => trans.__('Compare Sweeps'),
    describedBy: {
      args: {
        type: 'object',
        required: ['names'],
        properties: { names: { type: 'array', items: { type: 'string' }, minItems: 2 } },
      },
    },
    execute: args => {
      const given: unknown[] = Array.isArray(args.names) ? args.names : [];
      const names = [...new Set(given)];
      if (names.length < 2 || !names.every((name): name is string => typeof name === 'string')) {
        throw new TypeError(`${COMPARE} needs the names of two or more sweeps.`);
      }
      const tab = tabs.find(each => each.id === comparisonId(names)) ?? create(names);
      tab.place.restore(args);
      app.shell.activateById(tab.id);
    },
  });
  void restorer?.restore(tabs, {
    command: COMPARE,
    name: tab => tab.id,
    args: tab => ({ names: tab.names, ...tab.place.get() }),
  });
}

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
    compare: name => void compareWith(app, name),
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
  addComparing(app, restorer);
}

export const sweepView: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-gpufarm:sweep-view',
  description: 'Shows the results of a sweep, or a comparison of several, in a tab.',
  autoStart: true,
  requires: [INotebookTracker],
  optional: [ILayoutRestorer],
  activate,
};
