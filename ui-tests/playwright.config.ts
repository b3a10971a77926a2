import { defineConfig } from '@playwright/test';

import { CHROMIUM, HEADLESS } from './support/programs';

const AS_USERS_HAVE_IT = { launchOptions: { executablePath: CHROMIUM } };
// A page lives for a minute, which is too short for V8's optimizers to earn their time.
const SHORT_LIVED = '--js-flags=--max-lazy --no-opt --no-maglev --min-semi-space-size=32';

export default defineConfig({
  // These limits only end a test that has gone wrong. Twelve PyTorch trials on two busy cores are slow.
  timeout: 480_000,
  expect: { timeout: 120_000 },
  workers: 2, // A test spends much of its time waiting, and no two share a port or a folder.
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  outputDir: 'test-results',
  use: {
    launchOptions: { executablePath: HEADLESS, args: [SHORT_LIVED] },
    viewport: { width: 1280, height: 900 },
    actionTimeout: 120_000,
    navigationTimeout: 120_000,
    screenshot: 'only-on-failure',
  },
  projects: [
    { name: 'hub', testMatch: 'hub*.spec.ts', workers: 1 }, // so that all share one hub
    { name: 'tests', testMatch: '*.spec.ts', testIgnore: 'hub*.spec.ts' },
    { name: 'bench', testMatch: 'bench.ts', use: AS_USERS_HAVE_IT },
    {
      name: 'screenshots',
      testMatch: 'screenshots.ts',
      use: { ...AS_USERS_HAVE_IT, deviceScaleFactor: 2 },
    },
  ],
});
