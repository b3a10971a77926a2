import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { ISessionContext } from '@jupyterlab/apputils';
import type { INotebookTracker } from '@jupyterlab/notebook';

import { Refused } from '../../api/refusal';
import type { FollowUpClient } from '../../components/followUp/client';
import { trans } from '../../components/i18n';

/** The part of JupyterLab's `ConsolePanel` that is used here. */
interface IConsolePanel {
  sessionContext: ISessionContext;
  console: { inject(code: string): Promise<void> };
}

/** Debugs a trial in a console of its own, so that a crash costs no notebook its variables. */
export async function debugTrial(
  { commands, serviceManager }: JupyterFrontEnd,
  notebooks: INotebookTracker,
  client: FollowUpClient,
  trial: string,
): Promise<void> {
  if (!commands.hasCommand('console:create')) {
    const command = `gpufarm debug ${client.name} ${trial}`;
    throw new Refused(trans.__('Consoles are turned off here. In a terminal, run: %1', command));
  }
  const { notebook } = await client.locate();
  await serviceManager.ready;
  const own = notebooks.find(({ context }) => context.localPath === notebook);
  const name =
    own?.sessionContext.session?.kernel?.name ?? serviceManager.kernelspecs.specs?.default;
  const panel = (await commands.execute('console:create', {
    name: trans.__('Debug %1', client.name),
    kernelPreference: { name, shutdownOnDispose: true },
  })) as IConsolePanel;
  // A console runs nothing before it has a kernel, and clears itself when it gets one.
  await panel.sessionContext.ready;
  if (!(await panel.sessionContext.session?.kernel?.info)) {
    throw new Refused(trans.__('The console has no kernel. Close it, and try again.'));
  }
  const lines = [
    'import jupyter_gpufarm as gf',
    `trials = {trial.id: trial for trial in gf.get(${JSON.stringify(client.name)}).trials()}`,
    `trials[${JSON.stringify(trial)}].debug()`,
  ];
  // Not awaited: it ends only when the user leaves the debugger, or closes the console.
  panel.console.inject(lines.join('\n')).catch(() => {});
}
