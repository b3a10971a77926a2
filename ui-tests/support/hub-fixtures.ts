import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

import type { Browser, Page } from '@playwright/test';

import { test } from './fixtures';
import { Hub } from './hub';

interface IFixtures {
  /** A page in a browser process of its own, which shares no cookies or storage. */
  newBrowser: () => Promise<{ browser: Browser; page: Page }>;
  evidence: void;
}

/** Tests share a hub. Each must give its GPUs back, and keep to the users of its own file. */
export const hubTest = test.extend<IFixtures, { hub: Hub }>({
  hub: [
    async ({ volume }, use) => {
      const hub = new Hub(mkdtempSync(path.join(tmpdir(), 'gpufarm-hub-')), volume);
      try {
        await hub.ready();
        await use(hub);
      } finally {
        await hub.service.stop();
        rmSync(hub.folder, { recursive: true, force: true, maxRetries: 5 });
      }
    },
    { scope: 'worker' },
  ],
  newBrowser: async ({ playwright, launchOptions }, use) => {
    const browsers: Browser[] = [];
    await use(async () => {
      const browser = await playwright.chromium.launch(launchOptions);
      browsers.push(browser);
      return { browser, page: await browser.newPage() };
    });
    await Promise.all(browsers.map(browser => browser.close()));
  },
  evidence: [
    async ({ hub }, use, info) => {
      await use();
      if (info.status !== info.expectedStatus) {
        for (const log of ['hub.log', 'gateway/gateway.log']) {
          await info.attach(path.basename(log), { path: path.join(hub.folder, log) });
        }
      }
    },
    { auto: true },
  ],
});
