import { expect, type Locator } from '@playwright/test';

import type { Lab } from './lab';

/** Fails unless each is whole on the screen with nothing over it, as it stands, without scrolling. */
export async function expectInView(...controls: Locator[]): Promise<void> {
  for (const control of controls) {
    await expect(control).toBeInViewport({ ratio: 0.99, timeout: 15_000 });
    const isOnTop = () =>
      control.evaluate(node => {
        const { left, top, bottom } = node.getBoundingClientRect();
        return [top + 2, bottom - 2].every(y =>
          node.contains(document.elementFromPoint(left + 4, y)),
        );
      });
    await expect.poll(isOnTop, `nothing covers ${control.toString()}`).toBe(true);
  }
}

/** Loads JupyterLab anew, with the files that were written so far. */
export async function openWorkspace({ page, server, tab }: Lab): Promise<void> {
  await page.goto(`${server.url}lab/workspaces/form`);
  await expect(tab).toBeVisible();
  await expect(page.locator('#jupyterlab-splash')).toHaveCount(0);
  await expect(page.locator('#filebrowser:not(.jp-mod-restoring)')).toBeAttached();
}

/** Shows the form, which folds away after a launch, for a file. */
export async function pickFile(lab: Lab, name: string): Promise<void> {
  await showForm(lab);
  await lab.button('A file').click();
  await lab.field('File').fill(name);
}

export async function showForm(lab: Lab): Promise<void> {
  if (!(await lab.sidebar.isVisible())) {
    await lab.tab.click();
  }
  if ((await lab.button('New sweep').getAttribute('aria-expanded')) === 'false') {
    await lab.button('New sweep').click();
  }
}
