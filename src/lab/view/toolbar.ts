import {
  addIcon,
  cleaningIcon,
  copyIcon,
  deleteIcon,
  downloadIcon,
  type LabIcon,
  listIcon,
  notebookIcon,
  refreshIcon,
  runIcon,
  stopIcon,
  CommandToolbarButton,
  Toolbar,
} from '@jupyterlab/ui-components';
import { CommandRegistry } from '@lumino/commands';
import type { Widget } from '@lumino/widgets';

import type { SweepModel } from '../../api/sweepModel';
import type { SweepView } from '../../api/types';
import type { IFollowUp } from '../../components/followUp/actions';
import { trans } from '../../components/i18n';
import { isResumable, retryLabel } from '../../components/sweeps/Actions';
import type { SweepActions } from './actions';
import { exportMenu } from './exportMenu';
import { pauseIcon } from './icons';

/** What only the application can do. */
export interface IHost {
  followUp(name: string): IFollowUp;
  insert(code: string): void;
  clone(name: string): void;
  /** Asks for other sweeps, and compares this one with them. */
  compare(name: string): void;
}

interface IButton {
  /** Rarer controls have only an icon and a caption, so that all fit on a laptop's screen. */
  label?: string | (() => string);
  caption: string | (() => string);
  icon: LabIcon | (() => LabIcon);
  when?: (sweep: SweepView) => boolean;
  run: (sweep: SweepView, button: Widget) => unknown;
}

const isActive = ({ state }: SweepView) => state === 'running' || state === 'paused';

/** Fills the toolbar of a sweep's tab. The commands are the tab's own, so two tabs never mix. */
export function fillToolbar(
  tab: Widget & { toolbar: Toolbar },
  model: SweepModel,
  actions: SweepActions,
  host: IHost,
): void {
  const commands = new CommandRegistry();
  const add = (id: string, { when = () => true, run, ...looks }: IButton) => {
    const target = () => {
      const { sweep, problem } = model.get();
      return sweep && problem === null && when(sweep) ? sweep : null;
    };
    commands.addCommand(id, {
      ...looks,
      isEnabled: () => target() !== null,
      execute: () => {
        const sweep = target();
        return sweep && run(sweep, button);
      },
    });
    const button: Widget = new CommandToolbarButton({ commands, id });
    tab.toolbar.addItem(id, button);
  };
  const paused = () => ['paused', 'cancelled'].includes(model.get().sweep?.state ?? '');
  const failed = () => model.get().sweep?.counts.failed ?? 0;

  add('pause', {
    label: () => (paused() ? trans.__('Resume') : trans.__('Pause')),
    caption: () =>
      paused()
        ? trans.__('Resume starting trials')
        : trans.__('Pause: start no more trials, and let the running ones finish'),
    icon: () => (paused() ? runIcon : pauseIcon),
    when: sweep => (isActive(sweep) || isResumable(sweep)) && !sweep.budget?.spent,
    run: () => actions.act(paused() ? 'resume' : 'pause'),
  });
  add('cancel', {
    label: trans.__('Cancel…'),
    caption: trans.__('Cancel the running and queued trials'),
    icon: stopIcon,
    when: isActive,
    run: () => actions.cancel(),
  });
  add('retry', {
    label: () => (failed() ? retryLabel(failed()) : trans.__('Retry')),
    caption: trans.__(
      'Run the failed trials again, with the code as it was. Later edits are not used',
    ),
    icon: refreshIcon,
    when: sweep => sweep.counts.failed > 0 && sweep.state !== 'cancelled',
    run: () => actions.act('retry'),
  });
  add('seeds', {
    label: trans.__('Add seeds…'),
    caption: trans.__('Add seeds: run every configuration more often, to see how much is chance'),
    icon: addIcon,
    run: () => actions.addSeeds(),
  });
  add('values', {
    label: trans.__('Add values…'),
    caption: trans.__('Add values of a parameter, and run only the new trials'),
    icon: addIcon,
    when: sweep => !sweep.search,
    run: sweep => host.followUp(sweep.name).addValues(),
  });
  add('clone', {
    caption: trans.__("Clone: start a new sweep from this one's settings"),
    icon: copyIcon,
    run: sweep => host.clone(sweep.name),
  });
  tab.toolbar.addItem('spacer', Toolbar.createSpacerItem());
  add('compare', {
    label: trans.__('Compare with…'),
    caption: trans.__('Compare with other sweeps, on one leaderboard'),
    icon: listIcon,
    run: sweep => host.compare(sweep.name),
  });
  add('insert', {
    caption: trans.__('Insert results: add a cell that loads them to the notebook you used last'),
    icon: notebookIcon,
    run: () => actions.insert(code => host.insert(code)),
  });
  const menu = exportMenu(actions);
  add('export', {
    label: trans.__('Export'),
    caption: trans.__('Export a table of results'),
    icon: downloadIcon,
    run: (_, button) => {
      const { left, bottom } = button.node.getBoundingClientRect();
      menu.open(left, bottom);
    },
  });
  add('space', {
    caption: trans.__('Free space: delete the saved files of all but the best configurations'),
    icon: cleaningIcon,
    run: sweep => host.followUp(sweep.name).freeSpace(),
  });
  add('delete', {
    caption: trans.__('Delete this sweep, once it has ended'),
    icon: deleteIcon,
    when: sweep => !isActive(sweep),
    run: async () => (await actions.delete()) && tab.dispose(),
  });

  // The model changes every second, and a button is slow to draw.
  const drawn = new Map<string, string>();
  const unsubscribe = model.subscribe(() => {
    for (const id of commands.listCommands()) {
      const looks = `${commands.isEnabled(id)} ${commands.label(id)}`;
      if (drawn.get(id) !== looks) {
        drawn.set(id, looks);
        commands.notifyCommandChanged(id);
      }
    }
  });
  tab.disposed.connect(() => {
    unsubscribe();
    menu.dispose();
  });
}
