import { Dialog, InputDialog, showDialog } from '@jupyterlab/apputils';

import type { Pruned, SweepView } from '../../api/types';
import type { FollowUpClient } from '../../components/followUp/client';
import { bytes, integer, trialCount } from '../../components/format';
import { trans } from '../../components/i18n';
import { tell } from './outcome';

const NAMED = 5;

/** Asks how many configurations keep their files, says what would go, and then deletes that. */
export async function freeSpace(client: FollowUpClient): Promise<void> {
  const sweep = await client.status();
  const title = trans.__('Free space in %1', client.name);
  const keep = sweep.goal ? await howManyToKeep(title, sweep) : 0;
  if (keep === null) {
    return;
  }
  const planned = await client.prune(keep, true);
  // With nothing new to delete, pruning only finishes what an interrupted one has left.
  if (planned.trials > 0) {
    const { button } = await showDialog({
      title,
      body: question(planned, sweep),
      buttons: [
        Dialog.cancelButton({ label: trans.__('Keep them') }),
        Dialog.warnButton({ label: trans.__('Delete the files') }),
      ],
      defaultButton: 0,
    });
    if (!button.accept) {
      return;
    }
  } else if (sweep.state !== 'finished') {
    // A trial could end meanwhile, and lose its files unasked.
    tell(trans.__('There were no files to delete.'));
    return;
  }
  const { freed, freed_in_storage } = await client.prune(keep, false);
  tell(
    freed + freed_in_storage
      ? trans.__('Freed %1 of %2.', bytes(freed + freed_in_storage), client.name)
      : trans.__('There were no files to delete.'),
  );
}

async function howManyToKeep(title: string, { metric, goal }: SweepView): Promise<number | null> {
  const order =
    goal === 'maximize' ? trans.__('highest %1', metric) : trans.__('lowest %1', metric);
  const { value } = await InputDialog.getText({
    title,
    label: trans.__('How many of the best configurations (%1) keep their files?', order),
    text: '3',
    pattern: '[0-9]{1,6}',
    required: true,
    okLabel: trans.__('Next'),
  });
  return value && /^\d+$/.test(value) ? Number(value) : null;
}

function question({ trials, kept, waiting }: Pruned, { goal }: SweepView): string {
  const more = kept.length > NAMED ? '; …' : '';
  return [
    !goal && trans.__('This sweep has no metric to rank by, so no trial is spared as the best.'),
    trans.__(
      'The saved files, models and figures of %1 will be deleted for good. Results, curves and logs stay.',
      trialCount(trials),
    ),
    kept.length > 0 && trans.__('These keep theirs: %1.', kept.slice(0, NAMED).join('; ') + more),
    waiting > 0 &&
      trans._n(
        '%2 configuration has trials left to run, and keeps its files too.',
        '%2 configurations have trials left to run, and keep their files too.',
        waiting,
        integer(waiting),
      ),
  ]
    .filter(Boolean)
    .join(' ');
}
