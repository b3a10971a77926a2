import type { JupyterFrontEnd } from '@jupyterlab/application';

import { trans } from '../api/i18n';
import { Refused } from '../api/refusal';

type Registry = Pick<JupyterFrontEnd['commands'], 'hasCommand' | 'isEnabled' | 'execute'>;

const POPULATE = 'dask:populate-dashboard-url';
const LAUNCH = 'dask:launch-layout';
const TIMEOUT_MS = 30_000;
const POLL_MS = 100;

/** Opens a cluster's panes in dask-labextension, or without that, its dashboard in a new tab. */
export async function openDashboard(commands: Registry, link: string): Promise<void> {
  const url = new URL(link, location.href);
  if (!/^https?:$/.test(url.protocol)) {
    throw new Refused(trans.__('The dashboard has no web address: %1', link));
  }
  if (!commands.hasCommand(POPULATE) || !commands.hasCommand(LAUNCH)) {
    window.open(url.href, '_blank', 'noopener');
    return;
  }
  // Poll: the extension's own command opens panes before it has checked the address.
  await commands.execute(POPULATE, { url: url.href });
  const deadline = Date.now() + TIMEOUT_MS;
  while (!commands.isEnabled(LAUNCH)) {
    if (Date.now() > deadline) {
      throw new Refused(
        trans.__(
          'The dashboard at %1 does not answer. The scheduler needs bokeh to serve it.',
          url.href,
        ),
      );
    }
    await new Promise(resolve => setTimeout(resolve, POLL_MS));
  }
  await commands.execute(LAUNCH);
}
