import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { expect } from '@playwright/test';

import type { Hub, User } from './hub';
import type { Lab } from './lab';
import { View } from './view';

/** Writes files into a folder of the user's home, and opens one in a workspace of its own. */
export async function openProject(
  lab: Lab,
  folder: string,
  files: Record<string, string>,
  first: string,
): Promise<void> {
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(lab.server.root, folder, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  await lab.page.goto(`${lab.server.url}lab/workspaces/${folder}/tree/${folder}/${first}`);
  await lab.idle();
  // With sweeps that fail within seconds, their notifications would cover the trial's buttons.
  await lab.page.addStyleTag({ content: '.Toastify { display: none }' });
}

export async function showSidebar(lab: Lab): Promise<void> {
  await expect(lab.page.locator('#jupyterlab-splash')).toHaveCount(0);
  if (!(await lab.sidebar.isVisible())) {
    await lab.tab.click();
  }
  const form = lab.sidebar.getByRole('button', { name: 'New sweep' });
  if ((await form.getAttribute('aria-expanded')) === 'true') {
    await form.click();
  }
}

/** Opens a failed trial from the sweep's row in the sidebar. */
export async function openFailure(lab: Lab, name: string): Promise<View> {
  await lab.sweep(name).getByRole('button', { name: 'See why, and mend it' }).click();
  return new View(lab, name);
}

/** Makes both of the hub's stand-in GPUs read so. */
export function setUtilization(hub: Hub, percent: number): void {
  for (const gpu of ['0', '1']) {
    writeFileSync(path.join(hub.folder, 'gateway/gpus', gpu, 'utilization'), String(percent));
  }
}

export function apiOf(hub: Hub, user: User): <T>(route: string) => Promise<T> {
  return route => hub.read(user, `/user/${user}/gpufarm/api/v1/${route}`);
}
