import { expect } from '@playwright/test';

import type { SweepView, Timeline, TrialView } from '../src/api/types';
import { expectAccessible, setTheme } from './support/axe';
import { apiOf, openFailure, openProject, setUtilization, showSidebar } from './support/days';
import { requirePrograms } from './support/fixtures';
import { hubTest as test } from './support/hub-fixtures';
import { notebook } from './support/notebooks';
import { View } from './support/view';

requirePrograms();
test.use({ viewport: { width: 1366, height: 660 } });

const NEW_CODE = 'Run again with the code as it is now';
const TRAIN = `import jupyter_gpufarm as gf
def train(depth=1, noise=0, seed=0):
    from PIL import Image
    for step in range(3):
        gf.report(map=Image.new("RGB", (100 * (step + 1), 90), "teal"), step=step)
    open("model.bin", "wb").write(bytes(200_000))
    layers = [3, 5]
    assert depth < 2, "too deep"
    return {"score": depth + seed / 10, "model": {1, 2}}`;
const SCRIPT = `import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=1)
lr = parser.parse_args().lr
flow = float(open("".join(reversed("txt.eguag"))).read())
print("nse:", flow / (lr - 2))
`;

test('failures are mended, and sweeps extended, pruned and deleted, by clicks', async ({
  hub,
  page,
  gate,
}) => {
  const lab = await hub.logIn(page, 'days');
  const api = apiOf(hub, 'days');
  const launch = `def wait(seed):\n    ${gate.code}\n    return seed
gf.launch(wait, seeds=2, name="days-held", max_gpus=1)
gf.launch(train, {"depth": [1, 2]}, seeds=2, maximize="score", name="days-deep", description="<b>Rhine</b> basin")
gf.launch("fit.py", {"lr": [2, 3]}, maximize="nse", name="days-file");`;
  const files = {
    'own.ipynb': notebook(TRAIN, launch),
    'other.ipynb': notebook('def train(depth=1, seed=0):\n    return {"score": -99}'),
    'fit.py': SCRIPT,
    'gauge.txt': '7',
  };
  await openProject(lab, 'days', files, 'own.ipynb');
  await lab.run('def train');
  await lab.run('gf.launch');
  await showSidebar(lab);
  const [deep, file] = [lab.sweep('days-deep'), lab.sweep('days-file')];
  const view = new View(lab, 'days-deep');
  const { trial } = view;

  await test.step('a missing file is shipped, and then the mended script is run', async () => {
    await expect(file).toContainText(/failed.*2 trials failed/);
    const { trial } = await openFailure(lab, 'days-file');
    await trial.getByRole('button', { name: 'Ship this file and run again' }).click();
    await expect(file).toContainText(/1 done.*1 failed.*ZeroDivisionError/);
    lab.write('days/fit.py', SCRIPT.replace('(lr - 2)', 'lr'));
    await file.getByRole('button', { name: NEW_CODE }).click();
    await expect(file).toContainText(/Highest nse: 7\.000lr=3.*2 done/);
  });

  await test.step('a failure shows its variables and figures, and opens the debugger', async () => {
    await expect(deep).toContainText(/<b>Rhine<\/b> basin.*2 done.*2 failed/);
    await openFailure(lab, 'days-deep');
    await expect(trial.getByRole('region', { name: 'Variables when it failed' })).toContainText(
      /layers.*\[3, 5\]/,
    );
    await expect(trial.getByAltText('map at step 2')).toHaveJSProperty('naturalWidth', 300);
    await trial.getByRole('slider', { name: 'Step' }).press('Home');
    await expect(trial.getByAltText('map at step 0')).toHaveJSProperty('naturalWidth', 100);
    await expectAccessible(page);
    await trial.getByRole('button', { name: 'Debug' }).click();
    const prompt = page.locator('.jp-CodeConsole .jp-Stdin-input').last();
    await prompt.fill('p depth * 111');
    await prompt.press('Enter');
    await expect(page.locator('.jp-CodeConsole')).toContainText('222');
  });

  await test.step("the mended function comes from the sweep's own notebook", async () => {
    await page.getByRole('tab', { name: 'own.ipynb' }).click();
    const cell = page.locator('.jp-Notebook .cm-content', { hasText: 'def train' });
    await cell.fill(TRAIN.replace('depth < 2', 'depth < 9'));
    await deep.getByRole('button', { name: NEW_CODE }).click();
    await expect(view.dialog).toContainText('Cell 1 of own.ipynb was edited');
    await view.answer('Go back');
    await lab.run('def train');
    await page.getByRole('tab', { name: /^File Browser/ }).click();
    await lab.openListed('other.ipynb');
    await lab.run('-99');
    await showSidebar(lab);
    await page.getByRole('tab', { name: 'days-deep', exact: true }).click();
    await trial.getByRole('button', { name: NEW_CODE }).click();
    await expect(deep).toContainText(/Highest score: 2\.050depth=2.*4 done/);
    await expect(trial).toContainText('Code: revision 2 of 2');
    await expect(trial.getByRole('region', { name: 'Outputs' }).getByRole('link')).toHaveText([
      'model.bin',
    ]);
  });

  await test.step('values are added, after a refusal', async () => {
    await view.use('values');
    await view.dialog.getByLabel('New values').fill('[3');
    await page.keyboard.press('Enter');
    await expect(view.dialog.getByRole('alert')).toContainText('depth');
    await expectAccessible(page, '.jp-GpuFarm-dialog');
    await view.dialog.getByLabel('New values').fill('3');
    await view.answer('Add and run');
    await expect(deep).toContainText(/Highest score: 3\.050depth=3.*6 done/);
  });

  await test.step('a cancelled sweep is resumed', async () => {
    await lab.sweep('days-held').getByRole('button', { name: 'Cancel…' }).click();
    await lab.button('Cancel sweep').click();
    await lab.button('Older sweeps').click();
    await lab.button('Resume 2 cancelled').click();
    gate.open();
    await expect(lab.sweep('days-held')).toContainText('2 done');
  });

  const list = page.locator('#gpufarm-all-sweeps');
  await test.step('from the list, which outlasts a reload, space is freed', async () => {
    await lab.button('All sweeps').click();
    const saved = page.waitForResponse(response =>
      Boolean(response.request().postData()?.includes('"search":"rhine"')),
    );
    await list.getByLabel('Search sweeps').fill('rhine');
    await saved;
    await lab.reload();
    await page.getByRole('tab', { name: 'All sweeps' }).click();
    await expect(list.getByRole('row')).toHaveText([/Name/, /days-deep.*6 of 6 done.*MiB/]);
    await list.getByRole('button', { name: 'Free space in days-deep' }).click();
    await view.dialog.getByRole('textbox').fill('1');
    await view.dialog.getByRole('button', { name: 'Next' }).click();
    await expect(view.dialog).toContainText(/4 trials will be deleted.*depth=3/);
    await view.answer('Delete the files');
    await expect(list.getByRole('row').last()).toContainText('KiB');
    const trials = await api<TrialView[]>('sweeps/days-deep/trials');
    expect(trials.map(each => each.pruned)).toEqual([true, true, true, true, false, false]);
    await list.getByRole('button', { name: 'days-deep', exact: true }).click();
    await expect(trial).toContainText('deleted to free space');
  });

  await test.step('the ticked sweeps are deleted', async () => {
    await setTheme(page, 'Dark');
    await lab.command('Show All Sweeps');
    await list.getByLabel('Search sweeps').fill('days-');
    for (const name of ['days-deep', 'days-file', 'days-held']) {
      await list.getByLabel(`Select ${name}`).check();
    }
    await list.getByRole('button', { name: 'Delete…' }).click();
    await expectAccessible(page);
    await list.getByRole('button', { name: 'Delete 3 sweeps' }).click();
    await expect(list).toContainText(/No sweep/);
    expect((await api<SweepView[]>('sweeps')).filter(s => s.name.startsWith('days-'))).toEqual([]);
    await expect.poll(() => hub.clusters('days')).toEqual([]);
  });
});

test("a cost is followed from the GPU's history and the timeline to a budget's pause", async ({
  hub,
  page,
  gate,
}) => {
  const lab = await hub.logIn(page, 'days');
  const api = apiOf(hub, 'days');
  // A dollar for each second of a stand-in GPU, and a budget of 14 of them.
  const code = `import json, os, jupyter_gpufarm as gf
profiles = json.loads(os.environ["GPUFARM_PROFILES"])
os.environ["GPUFARM_PROFILES"] = json.dumps({"dear": profiles["stand-in"] | {"price_per_gpu_hour": 3600}})
def train(seed):\n    ${gate.code}\n    return seed
gf.launch(train, seeds=4, name="cost", profile="dear", max_gpu_hours=0.004);`;
  setUtilization(hub, 87);
  await openProject(lab, 'cost', { 'cost.ipynb': notebook(code) }, 'cost.ipynb');
  await lab.run('gf.launch');
  await showSidebar(lab);
  await lab.sweep('cost').getByRole('button', { name: 'Open', exact: true }).click();
  const view = new View(lab, 'cost');
  const { header, pane, trial } = view;

  await test.step("the GPU's reading is in the timeline and the history", async () => {
    await view.show('Timeline');
    const bar = pane.getByRole('gridcell').first();
    await expect(bar).toHaveAttribute('title', /87% busy/);
    await bar.click();
    const history = trial.getByRole('region', { name: /^GPU/ });
    await history.locator('canvas').scrollIntoViewIfNeeded();
    await expect(async () => {
      await history.locator('.u-over').hover();
      await expect(history).toContainText('87', { timeout: 500 });
    }).toPass();
  });

  await test.step('the budget pauses it, at the cost of what the timeline shows', async () => {
    await expect(header).toContainText(/paused.*budget/);
    gate.open();
    await expect(lab.sidebar).toContainText('No cluster is running');
    const { usage, counts, budget } = await api<SweepView>('sweeps/cost/status');
    const { spans } = await api<Timeline>('sweeps/cost/timeline');
    const seconds = spans.reduce((sum, { start, end }) => sum + end - start, 0);
    expect(budget?.spent).toBe(true);
    expect(counts.queued).toBe(4);
    expect(seconds).toBeGreaterThan(0);
    await expect(pane.getByRole('gridcell')).toHaveCount(spans.length);
    expect(3600 * usage.used_hours).toBeCloseTo(seconds, 1);
    expect(usage.cost).toBeCloseTo(3600 * usage.held_hours);
    expect(usage.cost).toBeGreaterThanOrEqual(seconds);
    for (const place of [header, lab.sweep('cost')]) {
      await expect(place).toContainText(`$${usage.cost?.toFixed(2)}`);
    }
    await expectAccessible(page);
  });

  await test.step('with a larger budget the rest is run', async () => {
    await header.getByRole('button', { name: 'Raise the budget…' }).click();
    await header.getByLabel('More GPU-hours').fill('1');
    await page.keyboard.press('Enter');
    await expect(header).toContainText(/finished.*4 done/);
    await expect.poll(() => hub.clusters('days')).toEqual([]);
    setUtilization(hub, 0);
  });
});
