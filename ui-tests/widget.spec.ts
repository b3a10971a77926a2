import { readFileSync } from 'node:fs';
import path from 'node:path';

import { expect } from '@playwright/test';

import { device, leaderboard, sweep } from '../src/testing/samples';
import { expectAccessibleInBothThemes } from './support/axe';
import { requirePrograms, sharingTest as test } from './support/fixtures';
import { notebook } from './support/notebooks';
import { OpenNotebook } from './support/outputs';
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
  const book = new OpenNotebook(lab, 'a.ipynb');
  await book.save();
  expect(book.saved(2, 'text/plain')).toContain('4 of 6 done');
  await form.getByRole('button', { name: 'New sweep' }).click();
  await expect(form.getByLabel('lr', { exact: true })).toHaveValue('1, 2');
});

test('a widget that loads slowly is live, and says when its kernel is gone', async ({
  lab,
  page,
  gate,
}) => {
  // Without the variable, the kernel takes this for another front end. Only that part is shown.
  const source = `import jupyter_gpufarm as gf, os
from jupyter_gpufarm.client.display.widget import FarmWidget
del os.environ["JPY_GPUFARM_HOME"]
FarmWidget._esm = "await new Promise(done => setTimeout(done, 2500));" + FarmWidget._esm
def train(seed):
    ${gate.code}
sweep = gf.launch(train, seeds=4, name="slow")
display({k: v for k, v in sweep._repr_mimebundle_()[0].items() if "widget" in k}, raw=True)`;
  await lab.open(
    'a.ipynb',
    notebook(source, 'sweep # whole', '%load_ext jupyter_gpufarm\n%gpufarm'),
  );
  const widget = (await lab.run('gf.launch')).locator('.jp-GpuFarm-card');
  await expect(widget).toContainText('2 running2 queued');
  gate.holdFromSeed(1);
  await expect(widget).toContainText('1 done2 running');
  await widget.getByRole('button', { name: 'Pause' }).click();
  await widget.getByRole('button', { name: 'Resume' }).click();
  const whole = await lab.run('# whole');
  await expect(whole).toContainText('1 done');
  await expect(whole.getByRole('button', { name: 'Open in a tab' })).toHaveCount(0); // a widget
  const form = (await lab.run('%gpufarm')).locator('.jp-GpuFarm-card');
  await expect(form.getByLabel('Function', { exact: true })).toHaveValue('train');

  await page.getByRole('menuitem', { name: 'Kernel', exact: true }).click();
  await page.locator('.lm-Menu-itemLabel').getByText('Shut Down Kernel', { exact: true }).click();
  await expect(whole.getByRole('button', { name: 'Open in a tab' })).toBeVisible();
  await expect(widget.getByRole('alert')).toContainText('The kernel does not answer');
  await widget.getByRole('button', { name: 'Cancel…' }).click();
  await widget.getByRole('button', { name: 'Cancel sweep' }).click();
  await expect(widget.getByRole('alert')).toContainText('gf.get("slow").cancel()');
  gate.open();
  await expect(whole).toContainText('4 done');
});

test('the widget needs nothing of JupyterLab, its colours included', async ({ page }) => {
  const bundle = path.join(ROOT, 'jupyter_gpufarm/client/display/static/widget');
  const leaders = leaderboard();
  const traits = {
    view: 'sweep',
    detail: { sweep: sweep(), leaders, devices: [device()] },
    error: '',
    beat: 0,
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
