import { expect } from '@playwright/test';

import type { Overview } from '../src/api/types';
import { requirePrograms } from './support/fixtures';
import { expectInView } from './support/form';
import { hubTest as test } from './support/hub-fixtures';
import type { Lab } from './support/lab';
import { notebook } from './support/notebooks';

requirePrograms();

const ADAS_API = '/user/ada/gpufarm/api/v1';

/** JupyterLab may restore it as open, and then a click would close it. */
async function showSidebar(lab: Lab): Promise<void> {
  await expect(lab.tab).toBeVisible();
  await expect(lab.page.locator('#jupyterlab-splash')).toHaveCount(0);
  if (!(await lab.sidebar.isVisible())) {
    await lab.tab.click();
  }
}

test('a sweep outlives the browser, and only its owner sees it', async ({
  hub,
  gate,
  newBrowser,
}) => {
  test.slow(); // three browsers and two servers

  await test.step('ada logs in, launches by clicks, and closes her browser', async () => {
    const { browser, page } = await newBrowser();
    const lab = await hub.logIn(page, 'ada');
    const train = `def train(lr=0.1, seed=0):\n    ${gate.code}\n    return {"score": lr + seed}`;
    await lab.open('light.ipynb', notebook(train));
    await lab.run('def train');
    await lab.tab.click();
    await lab.fill({ lr: '0.25, 0.5', Seeds: '3', Metric: 'score', Name: 'overnight' });
    await lab.form.getByRole('button', { name: 'Launch 6 trials' }).click();
    await expect(lab.devices).toHaveText(Array(2).fill(/Stand-in GPU.*seed 0/));
    await browser.close();
  });

  await test.step('running trials count as activity, so a culler would spare her server', async () => {
    // Later than anything that the browser or its going caused.
    const later = Date.now() + 5000;
    await expect.poll(() => hub.lastActivity('ada')).toBeGreaterThan(later);
  });

  await test.step('grace sees neither the sweep nor its cluster', async () => {
    const { browser, page } = await newBrowser();
    const lab = await hub.logIn(page, 'grace');
    await showSidebar(lab);
    await expect(lab.sidebar).toContainText('No sweeps yet');
    await expect(lab.sidebar).toContainText('No cluster is running');
    await expect(lab.devices).toHaveCount(0);
    expect(await hub.clusters('ada')).toHaveLength(1);
    expect(await hub.clusters('grace')).toEqual([]);

    const refusal = await page.goto(`${hub.url}/user/ada/lab`);
    expect(refusal?.status()).toBe(403);
    await browser.close();
  });

  await test.step("ada's API answers ada, and refuses grace", async () => {
    for (const route of ['status', 'sweeps', 'sweeps/overnight']) {
      expect((await hub.ask('ada', `${ADAS_API}/${route}`)).status, route).toBe(200);
      expect((await hub.ask('grace', `${ADAS_API}/${route}`)).status, route).toBe(403);
    }
    const cancel = await hub.ask('grace', `${ADAS_API}/sweeps/overnight/cancel`, 'POST');
    expect(cancel.status).toBe(403);
  });

  await test.step('with no browser open, the trials end and the cluster goes away', async () => {
    const { sweeps } = await hub.read<Overview>('ada', `${ADAS_API}/status`);
    expect(sweeps).toMatchObject([{ counts: { done: 0, running: 2 } }]);
    gate.open();
    await expect.poll(() => hub.clusters('ada')).toEqual([]);
  });

  await test.step('ada comes back in a new browser, and finds the results', async () => {
    const { page } = await newBrowser();
    const lab = await hub.logIn(page, 'ada');
    await showSidebar(lab);
    const sweep = lab.sweep('overnight');
    await expect(sweep).toContainText('6 done');
    await sweep.getByRole('button', { name: 'overnight finished' }).click();
    await expect(sweep.getByRole('list', { name: 'Leaderboard' }).getByRole('listitem')).toHaveText(
      [/lr=0\.5.*1\.500.*3 of 3 seeds/, /lr=0\.25.*1\.250.*3 of 3 seeds/],
    );
  });
});

test("without the gateway's scope, the refusal names it and the admin", async ({ hub, page }) => {
  await page.setViewportSize({ width: 1366, height: 660 });
  const lab = await hub.logIn(page, 'guest');
  await lab.open('light.ipynb', notebook('def train(seed=0):\n    return seed'));
  await lab.run('def train');
  await lab.tab.click();
  await lab.fill({ Seeds: '2' });
  await lab.form.getByRole('button', { name: 'Launch 2 trials' }).click();
  await expect(lab.form.getByRole('alert')).toContainText('access:services!service=dask-gateway');
  await expectInView(lab.form.getByRole('alert'));
  await expect(lab.field('Profile')).toHaveAccessibleDescription(/Ask your admin/);
  await expect(lab.sidebar).toContainText('No sweeps yet');
});

test('the hub refuses a wrong password', async ({ hub, page }) => {
  await hub.submitLogin(page, 'ada', 'not the printed one');
  await expect(page.getByText('Invalid username or password')).toBeVisible();
});
