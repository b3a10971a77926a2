import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';

import { expect } from '@playwright/test';

import { expectAccessible, expectAccessibleInBothThemes, setTheme } from './support/axe';
import { requirePrograms, test } from './support/fixtures';
import { notebook } from './support/notebooks';

requirePrograms();

test('sweeps are steered, and every trouble is named', async ({ lab, page, gate, scratch }) => {
  const train = `import os
def train(seed):
    ${gate.code}
    if seed in (1, 2) and not os.path.exists("${scratch}/mended"):
        raise ValueError("<b>no data</b>")
    return seed`;
  let version: string | undefined;
  const sockets = new Set<object>();
  await page.routeWebSocket(/\/gpufarm\//, socket => {
    const server = socket.connectToServer();
    sockets.add(socket);
    server.onMessage(text =>
      socket.send(version ? JSON.stringify({ ...JSON.parse(String(text)), version }) : text),
    );
    socket.onClose(() => {
      sockets.delete(socket);
      void server.close();
    });
  });
  await lab.open('a.ipynb', notebook(train));
  const sweep = lab.sweep('flaky');
  const press = (name: string) => sweep.getByRole('button', { name, exact: true }).click();

  await test.step('at first there is nothing, and no gateway', async () => {
    await lab.tab.click();
    await expect(lab.sidebar).toContainText(
      /No functions yet.*No sweeps yet.*No cluster is running.*No Dask Gateway is set up/,
    );
    await expectAccessible(page);
  });

  await test.step('a sweep is paused and resumed', async () => {
    await lab.run('def train');
    await lab.fill({ Seeds: '6', Name: 'flaky' });
    await lab.button('Launch 6 trials').click();
    await expect(lab.devices).toHaveText([/CPU slot 0.*seed/, /CPU slot 1.*seed/]);
    await press('Pause');
    await expect(lab.button('flaky paused')).toBeVisible();
    gate.holdFromSeed(3);
    await expect(lab.toasts).toHaveText([/A trial of flaky failed.*<b>no data<\/b>/]);
    await expect(sweep).toContainText('1 done1 failed4 queued');
    await press('Resume');
    await expect(sweep).toContainText(
      /1 done2 failed2 running.*2 trials failedValueError: <b>no data<\/b>/,
    );
  });

  await test.step('cancel says what it kills, and can be declined', async () => {
    await press('Cancel…');
    await expect(sweep).toContainText('kills 2 running trials and drops 1 queued trial');
    await expectAccessibleInBothThemes(page);
    await setTheme(page, 'Light');
    await press('Keep it');
    await expect(sweep.getByRole('button', { name: 'Cancel…' })).toBeFocused();
  });

  await test.step('behind a closed sidebar the socket rests, and the end is told', async () => {
    mkdirSync(`${scratch}/mended`);
    await press('Retry 2 failed (old code)');
    await expect(sweep).not.toContainText('failed');
    await lab.tab.click();
    await expect.poll(() => sockets.size).toBe(0);
    gate.open();
    await expect(lab.toasts.last()).toHaveText('flaky finished: 6 done.');
    await expect(page.locator('.jp-Notification-Status-Text')).toHaveText('2');
    await lab.command('Show GPU Farm');
    await expect(sweep).toContainText('6 done');
  });

  await test.step('a sweep is cancelled', async () => {
    gate.holdFromSeed(0);
    await lab.button('New sweep').click();
    await lab.fill({ Name: 'dropped' });
    await lab.button('Launch 6 trials').click();
    await lab.button('Cancel…').click();
    await lab.button('Cancel sweep').click();
    await expect(lab.sweep('dropped')).toContainText('6 cancelled');
  });

  // By text, since JupyterLab's own dialog about an outage may hide the page from roles.
  const panel = page.locator('#gpufarm-sidebar');
  await test.step('results stay, marked stale, while the server is away', async () => {
    await lab.server.stop();
    await expect(panel).toContainText(/Not connected.*out of date.*6 done/);
    await expectAccessible(page);
    version = '9.9.9';
    await lab.server.start();
    await expect(panel).not.toContainText('Not connected');
    await expect(panel).toContainText(/Versions differ.*9\.9\.9.*6 done/);
  });

  await test.step('a user who is signed out is led to sign in', async () => {
    await lab.server.stop();
    await page.context().clearCookies();
    lab.server.token = randomUUID();
    await lab.server.start();
    await expect(panel).toContainText(/Signed out.*out of date.*6 done/);
    await expectAccessible(page);
    page.on('dialog', dialog => void dialog.accept());
    await panel.getByText('Reload to sign in').dispatchEvent('click');
    await expect(page).toHaveURL(/\/login/);
  });
});
