import { writeFileSync } from 'node:fs';
import path from 'node:path';

import { expect, type Locator, type Page } from '@playwright/test';

import type { JupyterServer } from './server';

/** What a user does in JupyterLab, by mouse and keyboard alone. */
export class Lab {
  readonly tab: Locator;
  readonly sidebar: Locator;
  readonly form: Locator;
  readonly devices: Locator;
  readonly toasts: Locator;

  constructor(
    readonly page: Page,
    readonly server: JupyterServer,
  ) {
    this.tab = page.getByRole('tab', { name: 'GPU Farm' });
    this.sidebar = page.getByRole('region', { name: 'GPU Farm' });
    this.form = this.sidebar.getByRole('form', { name: 'New sweep' });
    this.toasts = page.locator('.jp-toast-message');
    this.devices = this.sidebar.locator('[data-device]');
  }

  write(name: string, content: string): void {
    writeFileSync(path.join(this.server.root, name), content);
  }

  /** Opens a notebook from the file browser, and waits for its kernel. */
  async open(name: string, content: string): Promise<void> {
    this.write(name, content);
    await this.page.goto(`${this.server.url}lab?token=${this.server.token}`);
    await this.openListed(name);
  }

  /** JupyterLab ignores a cell that is run before its notebook has a kernel, so this waits. */
  async openListed(name: string): Promise<void> {
    await this.page.locator('.jp-DirListing-item', { hasText: name }).dblclick();
    await expect(this.page.locator('#jp-main-statusbar')).toContainText(name);
    await this.idle();
  }

  /**
   * Well after the page looks ready, the file browser opens the file that the address names.
   * That takes the focus, and so closes any menu or palette that was opened before.
   */
  async reload(): Promise<void> {
    await this.page.reload();
    await expect(this.page.locator('#filebrowser:not(.jp-mod-restoring)')).toBeAttached();
  }

  async idle(): Promise<void> {
    await expect(this.page.locator('#jp-main-statusbar')).toContainText('| Idle');
  }

  /** Runs the cell that holds this text, and waits until it ends. */
  async run(text: string): Promise<Locator> {
    const cell = await this.start(text);
    await expect(cell.locator('.jp-InputPrompt')).toHaveText(/\[\d+\]/);
    return cell;
  }

  async start(text: string): Promise<Locator> {
    const cell = this.page.locator('.jp-CodeCell', {
      has: this.page.locator('.cm-content', { hasText: text }),
    });
    await cell.locator('.jp-InputPrompt').click({ position: { x: 30, y: 10 } });
    await this.page.keyboard.press('Control+Enter');
    return cell;
  }

  /** Runs a command from the palette. */
  async command(label: string): Promise<void> {
    await this.page.getByRole('menuitem', { name: 'View', exact: true }).click();
    await this.page.getByRole('menuitem', { name: 'Activate Command Palette' }).click();
    await this.page.locator('.lm-CommandPalette-input').fill(label);
    await this.page.locator('.lm-CommandPalette-itemLabel', { hasText: label }).click();
  }

  /** A button of the sidebar. */
  button(name: string | RegExp): Locator {
    return this.sidebar.getByRole('button', { name, exact: true });
  }

  field(label: string): Locator {
    return this.form.getByLabel(label, { exact: true });
  }

  async fill(fields: Record<string, string>): Promise<void> {
    for (const [label, text] of Object.entries(fields)) {
      await this.field(label).fill(text);
    }
  }

  sweep(name: string): Locator {
    return this.sidebar.getByRole('listitem', { name, exact: true });
  }
}
