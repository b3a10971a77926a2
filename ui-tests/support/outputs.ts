import { readFileSync } from 'node:fs';
import path from 'node:path';

import { expect, type Locator } from '@playwright/test';

import type { Lab } from './lab';

interface ISavedOutput {
  data?: Record<string, unknown>;
}

/** One notebook in JupyterLab: its outputs on the screen, and in its file. */
export class OpenNotebook {
  readonly tab: Locator;
  readonly panel: Locator;

  constructor(
    private readonly _lab: Lab,
    readonly name: string,
  ) {
    this.tab = _lab.page.locator('#jp-main-dock-panel').getByRole('tab', { name });
    this.panel = _lab.page.locator('.jp-NotebookPanel:visible');
  }

  /** Opens it in a workspace of its own, whatever other tests have left open. */
  async open(content: string): Promise<void> {
    const { page, server } = this._lab;
    this._lab.write(this.name, content);
    await page.goto(`${server.url}lab/workspaces/${path.parse(this.name).name}/tree/${this.name}`);
    await expect(this.panel.locator('.jp-CodeCell').first()).toBeVisible();
    await this._lab.idle();
  }

  /** The card in the output of a cell, scrolled into view. */
  async card(cell: number): Promise<Locator> {
    const card = this.panel.locator('.jp-CodeCell').nth(cell).locator('.jp-GpuFarm-card');
    await expect(() => card.scrollIntoViewIfNeeded({ timeout: 2000 })).toPass();
    return card;
  }

  async menu(menu: string, item: string): Promise<void> {
    await this._lab.page.getByRole('menuitem', { name: menu, exact: true }).click();
    await this._lab.page.locator('.lm-Menu-itemLabel').getByText(item, { exact: true }).click();
  }

  async save(): Promise<void> {
    const { page } = this._lab;
    const written = page.waitForResponse(
      response => response.request().method() === 'PUT' && response.url().includes(`/${this.name}`),
    );
    await this.menu('File', 'Save Notebook');
    await written;
    await expect(this.tab).not.toHaveClass(/jp-mod-dirty/);
  }

  file(): string {
    return readFileSync(path.join(this._lab.server.root, this.name), 'utf8');
  }

  /** What the file holds for a cell's last output. */
  saved(cell: number, type: string): string {
    const { cells } = JSON.parse(this.file()) as { cells: { outputs: ISavedOutput[] }[] };
    return [cells[cell]?.outputs.at(-1)?.data?.[type]].flat().join('');
  }
}
