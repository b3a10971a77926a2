import { readFileSync } from 'node:fs';

import { expect, type Locator, type Page } from '@playwright/test';

import type { Lab } from './lab';

/** What a user does in the tab of one sweep. */
export class View {
  readonly page: Page;
  readonly tab: Locator;
  readonly header: Locator;
  readonly pane: Locator;
  readonly trial: Locator;
  readonly dialog: Locator;
  /** Of the pane in view, without its header. */
  readonly rows: Locator;

  /** With several names, it is the tab that compares them. */
  constructor(
    private readonly _lab: Lab,
    name: string | string[],
  ) {
    const names = [name].flat().sort();
    this._name = names.join('+');
    this.page = _lab.page;
    const kind = names.length > 1 ? 'compare' : 'sweep';
    this.tab = this.page.locator(`[id="gpufarm-${kind}-${this._name}"]`);
    this.header = this.tab.locator('.jp-GpuFarmView-header');
    this.pane = this.tab.locator('[role=tabpanel][data-current=true]');
    this.trial = this.tab.locator('.jp-GpuFarmView-trial');
    this.dialog = this.page.locator('.jp-Dialog');
    this.rows = this.pane.locator('[role=rowgroup] > [role=row]');
  }

  /** From the sidebar, which it then folds away to make room. */
  async open(): Promise<void> {
    await this._lab.tab.click();
    await this._lab.sweep(this._name).getByRole('button', { name: 'Open', exact: true }).click();
    await expect(this.header).toContainText(this._name);
    await this._lab.tab.click();
  }

  /** From the sidebar, which stays open beside it. */
  async openBeside(): Promise<void> {
    if (!(await this._lab.sidebar.isVisible())) {
      await this._lab.tab.click();
    }
    await this._lab.sweep(this._name).getByRole('button', { name: 'Open', exact: true }).click();
    await expect(this.header).toContainText(this._name);
  }

  /** Shows its leaderboard in the sidebar. */
  async unfold(): Promise<void> {
    const toggle = this._lab.sweep(this._name).locator('.jp-GpuFarm-toggle').first();
    if ((await toggle.getAttribute('aria-expanded')) === 'false') {
      await toggle.click();
    }
  }

  async show(pane: string): Promise<void> {
    await this.tab.getByRole('tab', { name: pane, exact: true }).click();
  }

  async choose(label: string, option: string, within = this.pane): Promise<void> {
    await within.getByLabel(label, { exact: true }).selectOption({ label: option });
  }

  tool(id: string): Locator {
    return this.tab.locator(`[data-jp-item-name=${id}] jp-button`);
  }

  /** Clicks a button of the toolbar, once it is enabled. */
  async use(id: string): Promise<void> {
    await expect(this.tool(id)).toHaveJSProperty('disabled', false);
    await this.tool(id).click();
  }

  async answer(label: string): Promise<void> {
    await this.dialog.getByRole('button', { name: label }).click();
    await expect(this.dialog).toHaveCount(0);
  }

  async download(link: Locator): Promise<{ name: string; text: string }> {
    const [file] = await Promise.all([this.page.waitForEvent('download'), link.click()]);
    return { name: file.suggestedFilename(), text: readFileSync(await file.path(), 'utf8') };
  }

  /** Does something to the chart in `within`, and waits until it is drawn otherwise. */
  async redraws(action: () => Promise<unknown>, within = this.pane): Promise<void> {
    const picture = () =>
      within.locator('canvas').evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
    const before = await picture();
    await action();
    await expect.poll(async () => (await picture()) !== before).toBe(true);
  }

  private readonly _name: string;
}
