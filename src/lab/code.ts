import { PathExt } from '@jupyterlab/coreutils';
import type { IDocumentManager } from '@jupyterlab/docmanager';
import { FileDialog } from '@jupyterlab/filebrowser';
import type { ITranslator } from '@jupyterlab/translation';

import type { FarmClient } from '../api/client';
import { trans } from '../api/i18n';
import type { Answer, Ask, ICodeSource } from '../api/source';
import type { DraftModel } from '../components/launch/DraftModel';
import type { NotebookFunctions } from './functions';

const SWEEPABLE = ['.py', '.ipynb', '.yaml', '.yml', '.json'];

const CONFIG = /\.(ya?ml|json|toml)$/i;

export function isSweepable(path: string): boolean {
  return SWEEPABLE.includes(PathExt.extname(path).toLowerCase());
}

/** The tab of a file. A clone knows its file by an absolute path, whose root the browser lacks. */
export function findOpen(documents: IDocumentManager, name: string) {
  const parts = name.split('/');
  const paths = name.startsWith('/') ? parts.map((_, i) => parts.slice(i).join('/')) : [name];
  return paths.map(path => documents.findWidget(path, null)).find(Boolean);
}

interface IParts {
  client: FarmClient;
  functions: NotebookFunctions;
  drafts: DraftModel;
  documents: IDocumentManager;
  /** The folder in which to start browsing. */
  folder: () => string | undefined;
  translator?: ITranslator;
}

/** The user's code as JupyterLab sees it: functions in the current kernel, and files. */
export function codeSource(parts: IParts): ICodeSource {
  const { client, functions, drafts, documents, folder, translator } = parts;

  /** Files are read from disk, where the user's latest edits may not be yet. */
  const save = async (name: string) => {
    const widget = findOpen(documents, name);
    const context = widget && documents.contextForWidget(widget);
    if (context?.model.dirty) {
      await context.save();
    }
  };

  const ask: Ask = async question => {
    if (question.about) {
      return client.advice(question.about) as Promise<Answer<typeof question.op>>;
    }
    if (question.source?.kind !== 'file') {
      return functions.ask(question);
    }
    // Not at every look, or a notebook would be saved while it is being typed in.
    if (question.op === 'launch' || (question.op === 'inspect' && drafts.get().unread)) {
      await save(question.source.name);
    }
    return client.askFile(question);
  };

  const browse = async () => {
    const { value } = await FileDialog.getOpenFiles({
      manager: documents,
      title: trans.__('Pick a script, a notebook or a sweep file'),
      defaultPath: folder(),
      filter: ({ type, path }) => (type === 'directory' || isSweepable(path) ? {} : null),
      translator,
    });
    return value?.find(({ type }) => type !== 'directory')?.path ?? null;
  };

  documents.services.contents.fileChanged.connect((_, { newValue }) => {
    const { kind, file } = drafts.get();
    const path = newValue?.path;
    if (path && ((kind === 'file' && file.endsWith(path)) || CONFIG.test(path))) {
      functions.touch();
    }
  });
  return { get: functions.get, subscribe: functions.subscribe, ask, browse };
}
