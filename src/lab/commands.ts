import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { ICommandPalette } from '@jupyterlab/apputils';
import type { IDocumentManager } from '@jupyterlab/docmanager';
import type { IFileBrowserFactory } from '@jupyterlab/filebrowser';
import type { INotebookTracker } from '@jupyterlab/notebook';

import type { FarmClient } from '../api/client';
import { trans } from '../api/i18n';
import type { DraftModel } from '../components/launch/DraftModel';
import { pathIn } from '../components/launch/FunctionLauncher';
import type { SectionName } from '../components/shell';
import { findOpen, isSweepable } from './code';
import { farmIcon } from './icon';

export const Commands = {
  show: 'gpufarm:show',
  showGpus: 'gpufarm:show-gpus',
  newSweep: 'gpufarm:new-sweep',
  sweepNotebook: 'gpufarm:sweep-notebook',
  sweepFile: 'gpufarm:sweep-file',
  cloneSweep: 'gpufarm:clone-sweep',
  /** Added by the sweep view. */
  openSweep: 'gpufarm:open-sweep',
} as const;

interface IParts {
  client: FarmClient;
  drafts: DraftModel;
  documents: IDocumentManager;
  notebooks: INotebookTracker;
  browsers: IFileBrowserFactory | null;
  palette: ICommandPalette | null;
  /** Opens the sidebar, at this section if one is given. */
  show: (section?: SectionName) => void;
}

function takes(...names: string[]) {
  const properties = Object.fromEntries(names.map(name => [name, { type: 'string' }]));
  return { args: { type: 'object', properties } };
}

export function addCommands({ commands, shell }: JupyterFrontEnd, parts: IParts): void {
  const { client, drafts, documents, notebooks, browsers, palette, show } = parts;
  const selectedFile = () => {
    const [item, ...more] = browsers?.tracker.currentWidget?.selectedItems() ?? [];
    return item && item.type !== 'directory' && !more.length ? item.path : '';
  };

  commands.addCommand(Commands.show, {
    label: trans.__('Show GPU Farm'),
    caption: trans.__('Launch a sweep, and watch sweeps and GPUs'),
    describedBy: takes(),
    execute: () => show(),
  });
  commands.addCommand(Commands.showGpus, {
    label: trans.__('Show GPUs and Clusters'),
    describedBy: takes(),
    execute: () => show('devices'),
  });
  commands.addCommand(Commands.newSweep, {
    label: trans.__('New Sweep…'),
    describedBy: takes(),
    execute: () => show('launcher'),
  });
  commands.addCommand(Commands.sweepNotebook, {
    label: trans.__('Sweep This Notebook…'),
    caption: trans.__('Sweep this notebook on GPUs'),
    icon: farmIcon,
    describedBy: takes(),
    execute: () => {
      drafts.show('function');
      show('launcher');
    },
  });
  commands.addCommand(Commands.sweepFile, {
    label: trans.__('Sweep on GPUs…'),
    icon: farmIcon,
    describedBy: takes('path'),
    isVisible: ({ path }) => isSweepable(typeof path === 'string' ? path : selectedFile()),
    execute: ({ path }) => {
      drafts.pickFile(typeof path === 'string' ? path : selectedFile());
      show('launcher');
    },
  });
  commands.addCommand(Commands.cloneSweep, {
    label: trans.__('Clone and Edit Sweep'),
    describedBy: takes('name'),
    execute: async ({ name }) => {
      if (typeof name === 'string') {
        const earlier = await client.draft(name);
        drafts.clone(name, earlier);
        // The form shows the functions of the current notebook.
        const notebook = findOpen(documents, pathIn(earlier.signature.defined_in));
        if (notebook && notebook !== notebooks.currentWidget) {
          shell.activateById(notebook.id);
        }
        show('launcher');
      }
    },
  });

  for (const command of [Commands.show, Commands.showGpus, Commands.newSweep]) {
    palette?.addItem({ command, category: 'GPU Farm' });
  }
}
