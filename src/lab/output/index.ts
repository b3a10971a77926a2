import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { INotebookTracker, NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';
import { IRenderMimeRegistry } from '@jupyterlab/rendermime';

import { Commands } from '../commands';
import { connect } from '../server';
import { ResultKeeper } from './keeper';
import { MIME_TYPE } from './payload';
import { OutputRenderer } from './renderer';
import type { Output } from './still';

/** Lower goes first, and ipywidgets has -10. */
const RANK = -20;

function outputsOf(panel: NotebookPanel): Output[] {
  const found: Output[] = [];
  for (const cell of panel.model?.cells ?? []) {
    const { outputs } = cell as { outputs?: { length: number; get(at: number): Typed } };
    for (let at = 0; outputs && at < outputs.length; at++) {
      const output = outputs.get(at);
      // Reading `data` copies it, images and all.
      if (MIME_TYPE in Object(output.toJSON().data)) {
        found.push(output);
      }
    }
  }
  return found;
}

type Typed = Output & { toJSON(): { data?: unknown } };

function activate(
  app: JupyterFrontEnd,
  registry: IRenderMimeRegistry,
  notebooks: INotebookTracker | null,
): void {
  const { commands, serviceManager } = app;
  const settings = serviceManager.serverSettings;
  const { client } = connect(settings);
  const keepers = new WeakMap<object, ResultKeeper>();

  const watch = (panel: NotebookPanel) => {
    const keeper = new ResultKeeper(client, () => outputsOf(panel));
    keepers.set(panel.content, keeper);
    void panel.context.ready.then(() => (panel.isDisposed ? undefined : keeper.check()));
    panel.context.saveState.connect(
      (_, state) => state === 'started' && keeper.beforeSave(),
      panel,
    );
    panel.disposed.connect(() => keeper.dispose());
  };
  notebooks?.forEach(watch);
  notebooks?.widgetAdded.connect((_, panel) => watch(panel));
  NotebookActions.executed.connect((_, { notebook }) => void keepers.get(notebook)?.check());

  const createRenderer = () =>
    new OutputRenderer({
      settings,
      sanitizer: registry.sanitizer,
      keeperOf: panel => keepers.get(panel.content),
      openSweep: commands.hasCommand(Commands.openSweep)
        ? (name, trial) => void commands.execute(Commands.openSweep, { name, trial })
        : undefined,
    });
  registry.addFactory({ safe: true, mimeTypes: [MIME_TYPE], createRenderer }, RANK);
}

export const outputs: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-gpufarm:outputs',
  description: 'Keeps the sweeps in a notebook live with no kernel, and saves their results in it.',
  autoStart: true,
  requires: [IRenderMimeRegistry],
  optional: [INotebookTracker],
  activate,
};
