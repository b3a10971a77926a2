import { Notification } from '@jupyterlab/apputils';

import { trans } from '../api/i18n';
import type { LiveModel } from '../api/live';
import { type IMilestone, MilestoneFinder } from '../api/milestones';
import { integer } from '../components/format';
import type { IShell } from '../components/shell';

const SHOWN_MS = 8000;

/** One notification at a sweep's first failure, and one at its end. */
export function announce(live: LiveModel, openSweep: IShell['openSweep']): void {
  const finder = new MilestoneFinder();
  live.subscribe(() => {
    const sweeps = live.get().overview?.sweeps;
    for (const milestone of sweeps ? finder.read(sweeps) : []) {
      const { name, failures } = milestone.sweep;
      const trial = milestone.kind === 'failure' ? failures[0]?.trial : undefined;
      Notification.emit(...wording(milestone), {
        autoClose: SHOWN_MS,
        actions: [{ label: trans.__('Open'), callback: () => openSweep(name, trial) }],
      });
    }
  });
}

function wording({ kind, sweep }: IMilestone): [string, Notification.TypeOptions] {
  const { name, counts, failures } = sweep;
  const [done, failed] = [integer(counts.done), integer(counts.failed)];
  if (kind === 'failure') {
    return [trans.__('A trial of %1 failed. %2', name, failures[0]?.message ?? ''), 'warning'];
  }
  if (counts.failed === 0) {
    return [trans.__('%1 finished: %2 done.', name, done), 'success'];
  }
  return [
    trans.__('%1 finished: %2 done, %3 failed.', name, done, failed),
    counts.done ? 'warning' : 'error',
  ];
}
