import { readFileSync } from 'node:fs';
import path from 'node:path';

import { expect } from '@playwright/test';

import { device, leaderboard, sweep } from '../src/testing/samples';
import { expectAccessibleInBothThemes } from './support/axe';
import { requirePrograms, sharingTest as test } from './support/fixtures';
import { notebook } from './support/notebooks';
import { ROOT } from './support/programs';

requirePrograms();

test('a sweep, the GPUs and the form are live in a notebook', async ({ lab, page, gate }) => {
  const source = `import jupyter_gpufarm as gf
def train(lr, seed):
    ${gate.code}
    return {"loss": lr + seed}
gf.launch(train, {"lr": [0.5, 0.25]}, seeds=3, minimize="loss", name="shown")`;
  await lab.open(
    'a.ipynb',
    notebook(source, '%load_ext jupyter_gpufarm\n%gpufarm gpus', '# the form\n%gpufarm'),
  );
  const widget = (await lab.run('gf.launch')).locator('.jp-GpuFarm-card');
  await expect(widget).toContainText('2 running4 queued');
  await expect(widget.locator('[data-device]')).toHaveText([
    /CPU slot.*seed 0/,
    /CPU slot.*seed 0/,
  ]);

  gate.holdFromSeed(2);
  await expect(widget).toContainText('4 done2 running');
  await expect(widget.getByRole('list', { name: 'Leaderboard' }).getByRole('listitem')).toHaveText([
    /lr=0\.25.*0\.7500.*2 of 3 seeds/,
    /lr=0\.5.*1\.000.*2 of 3 seeds/,
  ]);

  const monitor = (await lab.run('%gpufarm gpus')).locator('.jp-GpuFarm-card');
  await expect(monitor.locator('[data-device]')).toHaveText([/slot 0.*seed 2/, /slot 1.*seed 2/]);

  // By keyboard, where the notebook's own shortcuts would like to have Enter.
  await widget.getByRole('button', { name: 'Cancel…' }).press('Enter');
  await widget.getByRole('button', { name: 'Cancel sweep' }).press('Enter');
  await expect(widget).toContainText('4 done2 cancelled');

  const form = (await lab.run('# the form')).locator('.jp-GpuFarm-card');
  await expect(form.getByLabel('Function', { exact: true })).toHaveValue('train');
  await form.getByLabel('lr', { exact: true }).fill('1, 2');
  await form.getByLabel('Seeds', { exact: true }).fill('3');
  await expect(form).toContainText('Ships');
  await expectAccessibleInBothThemes(page, '.jp-GpuFarm-card');
  await form.getByRole('button', { name: 'Launch 6 trials' }).click();
  await expect(form).toContainText('4 done2 running');
  await form.getByRole('button', { name: 'Pause' }).click();
  await expect(form.getByRole('button', { name: 'Resume' })).toBeVisible();
  await form.getByRole('button', { name: 'New sweep' }).click();
  await expect(form.getByLabel('lr', { exact: true })).toHaveValue('1, 2');
});

test('the widget needs nothing of JupyterLab, its colours included', async ({ page }) => {
  const bundle = path.join(ROOT, 'jupyter_gpufarm/client/display/static/widget');
  const leaders = leaderboard();
  const traits = {
    view: 'sweep',
    detail: { sweep: sweep(), leaders, devices: [device()] },
    error: '',
  };
  await page.addStyleTag({ path: `${bundle}.css` });
  await page.addScriptTag({
    type: 'module',
    content: `
      import widget from "data:text/javascript;base64,${readFileSync(`${bundle}.js`, 'base64')}";
      const model = { get: name => (${JSON.stringify(traits)})[name], on() {} };
      widget.render({ model, el: document.body.appendChild(document.createElement("div")) });`,
  });
  await expect(page.getByRole('list', { name: 'Leaderboard' })).toContainText('0.9312');
  await expect(page.getByRole('meter').locator('div')).toHaveCSS(
    'background-color',
    'rgb(25, 118, 210)',
  );
});
