import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { showErrorMessage } from '@jupyterlab/apputils';
import { IDocumentManager } from '@jupyterlab/docmanager';
import { INotebookTracker } from '@jupyterlab/notebook';

import { toRefusal } from '../../api/refusal';
import type { FollowUpClient } from '../../components/followUp/client';
import { trans } from '../../components/i18n';
import { addValues } from './addValues';
import { FollowUpCommands as Ids } from './commandIds';
import { connectFollowUp } from './connect';
import { debugTrial } from './debugging';
import { freeSpace } from './freeSpace';
import { retryWithNewCode, shipAndRetry } from './retrying';

type Work = (client: FollowUpClient, argument: string) => Promise<void>;

function showingRefusals(work: Work): Work {
  return (...given) =>
    work(...given).catch((error: unknown) => {
      void showErrorMessage(trans.__('GPU Farm could not do that'), toRefusal(error).message);
    });
}

function activate(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  documents: IDocumentManager,
): void {
  /** Each command takes the `name` of a sweep, and at most one more argument. */
  const add = (id: string, label: () => string, work: Work, more?: string) => {
    const required = more ? ['name', more] : ['name'];
    const properties = Object.fromEntries(required.map(key => [key, { type: 'string' }]));
    app.commands.addCommand(id, {
      label,
      describedBy: { args: { type: 'object', required, properties } },
      execute: args => {
        const [name = '', argument = ''] = required.map(key => {
          const value = args[key];
          if (typeof value !== 'string' || !value) {
            throw new TypeError(`${id} needs a ${key}.`);
          }
          return value;
        });
        return work(connectFollowUp(name, app.serviceManager.serverSettings), argument);
      },
    });
  };

  add(
    Ids.retryWithNewCode,
    () => trans.__('Run Failed Trials with the Code as It Is Now'),
    client => retryWithNewCode(client, { documents, notebooks }),
  );
  add(Ids.shipAndRetry, () => trans.__('Ship a File and Run Again'), shipAndRetry, 'path');
  add(
    Ids.debug,
    () => trans.__('Debug Trial'),
    (client, trial) => debugTrial(app, notebooks, client, trial),
    'trial',
  );
  add(Ids.addValues, () => trans.__('Add Values…'), showingRefusals(addValues));
  add(Ids.freeSpace, () => trans.__('Free Space…'), showingRefusals(freeSpace));
}

export const followUp: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-gpufarm:follow-up',
  description: 'Mends, debugs and extends a sweep, and frees its disk space.',
  autoStart: true,
  requires: [INotebookTracker, IDocumentManager],
  activate,
};
