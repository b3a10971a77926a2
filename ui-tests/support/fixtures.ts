import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

import { test as base, type TestInfo } from '@playwright/test';

import { Gateway } from './gateway';
import { Lab } from './lab';
import { Gate } from './notebooks';
import { MISSING, ROOT } from './programs';
import { JupyterServer } from './server';

interface IFixtures {
  scratch: string;
  gate: Gate;
  /** Whether clusters have Dask's dashboards and JupyterLab all its extensions. Both start slowly. */
  dashboards: boolean;
  gateway: Gateway;
  profiles: object;
  lab: Lab;
}

interface IWorkerFixtures {
  /** The one folder that both a test and a gateway's workers see. */
  volume: string;
  sharedScratch: string;
  shared: JupyterServer;
}

const TWO_SLOTS = { cpu: { backend: 'local', cpu_slots: 2 } };
/** Turns off the extensions that no test uses. The docs' pictures are taken with all of them. */
const LEAN: Record<string, string> = process.env.LEAN_PYTHON
  ? { JUPYTER_CONFIG_PATH: path.join(ROOT, 'tests/standins/lean_jupyter') }
  : {};

// eslint-disable-next-line no-empty-pattern -- Playwright reads dependencies from the pattern.
async function withScratch({}, use: (folder: string) => Promise<void>): Promise<void> {
  const folder = mkdtempSync(path.join(tmpdir(), 'gpufarm-ui-'));
  await use(folder);
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

async function withServer(server: JupyterServer, use: () => Promise<void>): Promise<void> {
  try {
    await server.start();
    await use();
  } finally {
    await server.stop();
  }
}

/** A test with its own JupyterLab, whose one profile is two CPU slots. */
export const test = base.extend<IFixtures, IWorkerFixtures>({
  volume: [withScratch, { scope: 'worker' }],
  sharedScratch: [withScratch, { scope: 'worker' }],
  shared: [
    async ({ sharedScratch }, use) => {
      const server = new JupyterServer(sharedScratch, TWO_SLOTS, LEAN);
      await withServer(server, () => use(server));
    },
    { scope: 'worker' },
  ],
  scratch: withScratch,
  gate: ({ volume }, use) => use(new Gate(path.join(volume, randomUUID()))),
  dashboards: [false, { option: true }],
  gateway: async ({ scratch, volume, dashboards }, use) => {
    const gateway = new Gateway(path.join(scratch, 'gateway'), volume, dashboards);
    try {
      await gateway.ready();
      await use(gateway);
    } finally {
      await gateway.service.stop();
    }
  },
  profiles: TWO_SLOTS,
  lab: async ({ scratch, profiles, dashboards, page }, use, info) => {
    const server = new JupyterServer(scratch, profiles, dashboards ? {} : LEAN);
    await withServer(server, async () => {
      await use(new Lab(page, server));
      await keepEvidence(info, server);
    });
  },
});

/** The same, on a server that other tests use before and after it. It must not stop that server. */
export const sharingTest = test.extend({
  lab: async ({ shared, page }, use, info) => {
    await shared.reset();
    await use(new Lab(page, shared));
    await keepEvidence(info, shared);
  },
});

/** A test whose one profile is the gateway's. */
export const gatewayTest = test.extend({
  profiles: ({ gateway }, use) => use(gateway.facts.profiles),
});

async function keepEvidence(info: TestInfo, server: JupyterServer): Promise<void> {
  if (info.status !== info.expectedStatus) {
    const file = info.outputPath('jupyter.log');
    writeFileSync(file, server.service.log);
    await info.attach('jupyter.log', { path: file });
  }
}

/** Call at the top of a file. Skips its tests where a program is missing, but fails under CI. */
export function requirePrograms(): void {
  const reason = `needs ${MISSING.join(' and ')}`;
  if (MISSING.length > 0) {
    if (process.env.CI === 'true') {
      throw new Error(`This test ${reason}.`);
    }
    console.warn(`Skipped: ${reason}`);
  }
  base.skip(MISSING.length > 0, reason);
}
