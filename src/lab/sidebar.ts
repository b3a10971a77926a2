import {
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin,
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { IDocumentManager } from '@jupyterlab/docmanager';
import { IFileBrowserFactory } from '@jupyterlab/filebrowser';
import { INotebookTracker, NotebookActions } from '@jupyterlab/notebook';
import { IStatusBar } from '@jupyterlab/statusbar';
import { ITranslator } from '@jupyterlab/translation';

import manifest from '../../package.json';
import { setTranslations } from '../api/i18n';
import { UpdatePacer } from '../api/updatePacer';
import { DraftModel } from '../components/launch/DraftModel';
import { type IShell, type SectionName, SidebarLayout } from '../components/shell';
import { codeSource } from './code';
import { addCommands, Commands } from './commands';
import { openDashboard } from './dashboard';
import { followUpOf } from './followUp/commandIds';
import { NotebookFunctions } from './functions';
import { insertCode } from './insert';
import { LIST_SWEEPS } from './list';
import { announce } from './notifications';
import { FarmPanel } from './panel';
import { connect } from './server';
import { addStatusItem } from './status';

function activate(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  documents: IDocumentManager,
  translator: ITranslator,
  restorer: ILayoutRestorer | null,
  palette: ICommandPalette | null,
  browsers: IFileBrowserFactory | null,
  statusBar: IStatusBar | null,
): void {
  setTranslations(translator.load('jupyter_gpufarm'));
  const {
    commands,
    serviceManager: { serverSettings },
  } = app;
  const { client, live } = connect(serverSettings);
  const pacer = new UpdatePacer(live);
  const functions = new NotebookFunctions(notebooks);
  const layout = new SidebarLayout();
  // The users of a hub share an origin, and so a browser's storage.
  const drafts = new DraftModel(`jupyter-gpufarm:draft:${serverSettings.baseUrl}`);
  const folder = () => browsers?.tracker.currentWidget?.model.path;
  const source = codeSource({ client, functions, drafts, documents, folder, translator });
  const shell: IShell = {
    openSweep: (name, trial) => void commands.execute(Commands.openSweep, { name, trial }),
    cloneSweep: name => commands.execute(Commands.cloneSweep, { name }),
    listSweeps: () => void commands.execute(LIST_SWEEPS),
    retryWithNewCode: name => followUpOf(commands, name).retryWithNewCode(),
    insertCode: code => insertCode(app, notebooks, code),
    openDashboard: url => openDashboard(commands, url),
    reload: () => location.reload(),
  };

  NotebookActions.executed.connect((_, { notebook }) => {
    pacer.lookSoon();
    if (notebook === notebooks.currentWidget?.content) {
      functions.refresh();
      if (drafts.get().kind === 'function') {
        functions.touch();
      }
    }
  });

  const { version } = manifest;
  const panel = new FarmPanel(
    { client, live, source, drafts, layout, shell, version },
    attention => {
      pacer.setAttention(attention);
      functions.setActive(attention === 'sidebar');
      layout.setWatched(attention === 'sidebar');
    },
  );
  app.shell.add(panel, 'left', { rank: 250 });
  restorer?.add(panel, panel.id);

  const show = (section?: SectionName) => {
    app.shell.activateById(panel.id);
    functions.touch(); // A file may have been edited outside JupyterLab.
    if (section) {
      layout.reveal(section);
    }
  };
  addCommands(app, { client, drafts, documents, notebooks, browsers, palette, show });
  announce(live, shell.openSweep);
  if (statusBar) {
    addStatusItem(statusBar, { live, onClick: () => show('devices') });
  }
}

export const sidebar: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-gpufarm:sidebar',
  description: 'Launches sweeps, and shows their progress, their clusters and their GPUs.',
  autoStart: true,
  requires: [INotebookTracker, IDocumentManager, ITranslator],
  optional: [ILayoutRestorer, ICommandPalette, IFileBrowserFactory, IStatusBar],
  activate,
};
