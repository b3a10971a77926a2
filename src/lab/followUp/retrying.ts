import { Dialog, showDialog } from '@jupyterlab/apputils';
import type { IDocumentManager } from '@jupyterlab/docmanager';
import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';

import { Refused } from '../../api/refusal';
import type { CodePlace, Mended } from '../../api/types';
import type { FollowUpClient } from '../../components/followUp/client';
import { trialCount } from '../../components/format';
import { trans } from '../../components/i18n';
import { callKernel } from '../bridge';
import { tell, tellNotes } from './outcome';

export interface IWorkplace {
  documents: IDocumentManager;
  notebooks: INotebookTracker;
}

/** Gives a sweep its code as it is now: from the disk, or from its own notebook's kernel. */
export async function retryWithNewCode(client: FollowUpClient, lab: IWorkplace): Promise<void> {
  const place = await client.locate();
  await save(place.files, lab.documents);
  const mended = place.is_function
    ? await fromKernel(client.name, place, lab)
    : await client.mend({ op: 'new_code' });
  if (mended) {
    const trials = trialCount(mended.trials);
    tell(
      mended.revision
        ? trans.__('Running %1 again, with revision %2 of the code.', trials, mended.revision)
        : trans.__('The code has not changed. Running %1 again all the same.', trials),
    );
    tellNotes(mended);
  }
}

export async function shipAndRetry(client: FollowUpClient, path: string): Promise<void> {
  const mended = await client.mend({ op: 'ship', path });
  tell(trans.__('Running %1 again, with %2.', trialCount(mended.trials), path));
  tellNotes(mended);
}

/** Files are read from the disk, where the latest edits may not be yet. */
async function save(paths: string[], documents: IDocumentManager): Promise<void> {
  for (const path of paths) {
    const widget = documents.findWidget(path, null);
    const context = widget && documents.contextForWidget(widget);
    if (context?.model.dirty) {
      await context.save();
    }
  }
}

/** Null if the user declines. The kernel itself refuses if it is not that of the launch. */
async function fromKernel(
  sweep: string,
  place: CodePlace,
  { documents, notebooks }: IWorkplace,
): Promise<Mended | null> {
  const last = notebooks.currentWidget;
  const find = () => notebooks.find(({ context }) => context.localPath === place.notebook);
  if (place.notebook !== null && !find()) {
    await documents.openOrReveal(place.notebook, 'Notebook')?.context.ready;
  }
  let refusal = new Refused(
    trans.__('Open the notebook that has %1(), run its cells, and try again.', place.name),
  );
  // A notebook that has been renamed since is found only if it is the one used last.
  const panels = [...new Set([find(), last])].filter(
    panel => panel !== null && panel !== undefined,
  );
  for (const [index, panel] of panels.entries()) {
    await panel.sessionContext.ready;
    const kernel = panel.sessionContext.session?.kernel;
    if (kernel?.status === 'busy' && (await isStillBusy(panel))) {
      throw new Refused(
        trans.__(
          '%1 is busy. Wait for its cell to end, or interrupt it, and try again.',
          panel.title.label,
        ),
      );
    }
    if (kernel && !(await acceptsUnrunEdits(panel))) {
      return null;
    }
    try {
      if (kernel) {
        return await callKernel<Mended>(kernel, 'mending', { op: 'new_code', sweep });
      }
    } catch (error) {
      if (!(error instanceof Refused && error.field === 'notebook')) {
        throw error;
      }
      refusal = index === 0 ? error : refusal;
    }
  }
  throw refusal;
}

/** A kernel is also busy for a moment whenever it answers the sidebar. */
async function isStillBusy({ sessionContext }: NotebookPanel): Promise<boolean> {
  for (let look = 0; look < 50; look++) {
    await new Promise(resolve => setTimeout(resolve, 100));
    if (sessionContext.session?.kernel?.status !== 'busy') {
      return false;
    }
  }
  return true;
}

/** The kernel has a cell as it last ran, so an edit that was not run would silently be left out. */
async function acceptsUnrunEdits(panel: NotebookPanel): Promise<boolean> {
  const numbers = [...(panel.model?.cells ?? [])].flatMap((cell, index) =>
    (cell as { isDirty?: boolean }).isDirty ? [index + 1] : [],
  );
  if (numbers.length === 0) {
    return true;
  }
  const { button } = await showDialog({
    title: trans.__('Your edits have not been run'),
    body: trans._n(
      'Cell %2 of %3 was edited after it last ran. Run it first, or the trials will not get the edit.',
      'Cells %2 of %3 were edited after they last ran. Run them first, or the trials will not get the edits.',
      numbers.length,
      numbers.join(', '),
      panel.title.label,
    ),
    buttons: [
      Dialog.cancelButton({ label: trans.__('Go back') }),
      Dialog.warnButton({ label: trans.__('Run without the edits') }),
    ],
    defaultButton: 0,
  });
  return button.accept;
}
