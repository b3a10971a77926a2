import { mkdirSync } from 'node:fs';

import { expect } from '@playwright/test';

import { COLOUR_RULES, expectAccessible, setTheme } from './support/axe';
import { requirePrograms, sharingTest as test } from './support/fixtures';
import { notebook } from './support/notebooks';
import { View } from './support/view';

requirePrograms();

const PANES = ['Leaderboard', 'Curves', 'Heat map', 'Matrix', 'Timeline', 'Trials'];
const ROOT = '.jp-GpuFarmView';

const code = (mended: string) => `import os, pathlib, jupyter_gpufarm as gf
def train(lr, opt, seed):
    print("\\x1b[31m<img src=x>\\x1b[0m\\n 10%\\r100% of seed", seed)
    for step in range(10):
        gf.report(loss=(1 + seed) / lr / (1 + step), gap=step * lr, step=step)
    if (lr, opt, seed) == (0.1, "b", 1) and not os.path.exists("${mended}"):
        raise ValueError("<b>diverged</b>")
    pathlib.Path(gf.trial().output_dir, "<i> #1.txt").write_text("weights")
    return {"score": 10 * lr + 5 * (opt == "b") + seed / 100}
grid = {"lr": [0.1, 0.2, 0.3], "opt": ["<u>a</u>", "b"]}
sweep = gf.launch(train, grid, seeds=2, maximize="score", name="tune")`;

test('the sweep view tells which setting wins, and why', async ({ lab, page, scratch }) => {
  const view = new View(lab, 'tune');
  const { pane, rows, trial } = view;
  const verdict = pane.getByRole('region', { name: 'Verdict' });
  await lab.open('a.ipynb', notebook(code(`${scratch}/mended`)));
  await lab.run('def train');
  await view.open();
  await expect(view.header).toContainText(/11 done1 failed/);

  await test.step('leaderboard', async () => {
    await expect(verdict).toContainText(/8\.005 ± 0\.064lr=0\.3 opt=bNot enough evidence/);
    await expect(rows.first()).toHaveText('10.3b8.0057.941 to 8.0692 of 2Best');
    await expect(rows.last()).toHaveText('60.1b6.000needs 2 seeds1 of 2Results missing');
    await verdict.getByRole('button', { name: 'Add seeds to find out' }).click();
    await expect(view.dialog).toContainText('each adds 6 trials');
    await view.answer('Cancel');
    await view.choose('Best is', 'Lowest');
    await expect(rows.first()).toContainText('<u>a</u>');
    await view.choose('Metric', 'gap');
    await expect(verdict).toContainText('Highest mean gap2.700');
    await view.choose('Metric', 'score');
  });

  await test.step('a failed trial', async () => {
    await view.header.getByRole('button', { name: /1 trial failed/ }).click();
    await expect(trial.getByRole('alert')).toHaveText('ValueError: <b>diverged</b>');
    await expect(trial.getByRole('log', { name: 'Traceback' })).toContainText('in train');
    const log = trial.getByRole('log', { name: 'Log' });
    await expect(log).toContainText('<img src=x>100% of seed 1');
    await expect(log.locator('span').first()).toHaveCSS('--gf-ink', 'rgb(187, 0, 0)');
    const whole = await view.download(trial.getByRole('link', { name: 'Download the whole log' }));
    expect(whole.text).toContain(' 10%\r100%');
    await view.choose('Seed', '0 · Done', trial);
    await expect(trial.getByRole('region', { name: 'Results' })).toContainText('score6');
    const output = await view.download(trial.getByRole('link', { name: '<i> #1.txt' }));
    expect(output.text).toBe('weights');
    await trial.getByRole('button', { name: 'Close the trial' }).click();
    await expect(pane.getByRole('grid')).toBeFocused();
  });

  await test.step('curves', async () => {
    await view.show('Curves');
    await expect(pane.getByRole('row', { selected: true })).toHaveCount(6);
    const plot = pane.locator('.u-over');
    await plot.hover({ position: { x: 2, y: 50 } });
    await expect(pane.locator(`${ROOT}-readings`)).toContainText(/Step 0.*lr=0.3 opt=b5\.000/);
    for (const label of ['Show each seed', 'Logarithmic y axis', 'Logarithmic x axis']) {
      await view.redraws(() => pane.getByLabel(label).check());
    }
    await expect(pane).toContainText('Values of zero or less are left out');
    const [sourcePosition, targetPosition] = [
      { x: 100, y: 50 },
      { x: 300, y: 50 },
    ];
    await view.redraws(() => plot.dragTo(plot, { sourcePosition, targetPosition }));
    await view.redraws(() => pane.getByRole('button', { name: 'Reset zoom' }).click());
    await view.choose('Metric', 'gap');
    await expect(pane.getByRole('img', { name: 'gap against step' })).toBeVisible();
    await pane.getByLabel('Find a configuration').fill('0.3 opt=b');
    await expect(rows).toHaveText(['2.7000.3b']);
    await rows.click();
    await expect(pane).toContainText('5 chosen');
    await pane.getByRole('button', { name: 'Reset choice' }).click();
    await expect(rows).toHaveAttribute('aria-selected', 'true');
  });

  await test.step('heat map', async () => {
    await view.show('Heat map');
    const cells = pane.locator('[role=gridcell]');
    await expect(cells).toHaveText(['1.005', '2.005', '3.005', '6.000', '7.005', '8.005']);
    await view.choose('Columns', 'opt');
    await expect(cells).toHaveText(['1.005', '6.000', '2.005', '7.005', '3.005', '8.005']);
    await view.choose('Rows', 'None');
    await expect(cells).toHaveText(['3.005', '8.005']);
    await view.choose('A cell shows', 'The mean of its configurations');
    await expect(cells).toHaveText(['2.005', '7.003']);
    await cells.last().click();
    await expect(trial.getByRole('heading', { level: 3 })).toHaveText('lr=0.3 opt=b');
  });

  await test.step('matrix and timeline, by keyboard', async () => {
    await view.show('Heat map');
    await page.keyboard.press('ArrowRight');
    await view.choose('Show rows with', 'Failed');
    await expect(rows).toHaveText(['0.1b1 done, 1 failed']);
    await pane.getByRole('grid').press('ArrowRight');
    await page.keyboard.press('Enter');
    await expect(trial).toContainText('diverged');
    await page.keyboard.press('Escape');
    await expect(trial).toHaveCount(0);

    await view.show('Timeline');
    await expect(pane.getByRole('gridcell')).toHaveCount(12);
    await view.choose('Zoom', '4×');
    const grid = pane.getByRole('grid');
    await expect
      .poll(() => grid.evaluate(node => node.scrollWidth / node.clientWidth))
      .toBeCloseTo(4, 1);
    await grid.press('End');
    await expect(pane.locator('[data-cursor]')).toBeInViewport();
    await pane.getByRole('gridcell', { name: /Failed/ }).click();
    await expect(trial).toContainText('diverged');
  });

  await test.step('table', async () => {
    await view.show('Trials');
    await pane.getByLabel('Filter trials').fill('done lr>=0.2 seed=1');
    await expect(pane.getByRole('status')).toHaveText('4 of 12 trials');
    await pane.getByRole('button', { name: 'score' }).dblclick();
    await expect(rows).toHaveText([/8\.010/, /7\.010/, /3\.010/, /2\.010/]);
    await expect(view.tab.locator(`${ROOT} :is(img, b, i, td u, [role=row] u)`)).toHaveCount(0);
  });

  await test.step('every pane in every theme', async () => {
    for (const theme of [null, 'Dark', 'Dark High Contrast'] as const) {
      if (theme) {
        await setTheme(page, theme);
      }
      for (const name of theme === 'Dark High Contrast' ? ['Heat map'] : PANES) {
        await view.show(name);
        await expectAccessible(page, ROOT, theme ? COLOUR_RULES : undefined);
      }
    }
  });

  await test.step('retry, then reload', async () => {
    mkdirSync(`${scratch}/mended`);
    await view.use('retry');
    await expect(trial.getByRole('region', { name: 'Attempts' })).toContainText(
      /1\. Failed.*2\. Done/,
    );
    const saved = page.waitForResponse(
      response =>
        response.url().includes('/api/workspaces/') &&
        Boolean(response.request().postData()?.includes('"pane":"timeline"')),
    );
    await view.show('Timeline');
    await saved;
    await lab.reload();
    await expect(pane.getByRole('gridcell')).toHaveCount(13);
    await expect(trial.getByRole('heading', { level: 3 })).toHaveText('lr=0.1 opt=b');
    await view.show('Leaderboard');
    await expect(verdict).toContainText('A clear winner');
  });

  await test.step('export and insert', async () => {
    for (const [item, name, text] of [
      ['Trials as CSV', 'tune-trials.csv', /^lr,opt,seed/],
      ['Trials as JSON', 'tune-trials.json', /"seed"/],
      ['Leaderboard as CSV', 'tune-summary.csv', /^lr,opt,mean/],
      ['Leaderboard as JSON', 'tune-summary.json', /"ci_low"/],
    ] as const) {
      await view.use('export');
      const file = await view.download(page.getByRole('menuitem', { name: item }));
      expect(file.name).toBe(name);
      expect(file.text).toMatch(text);
    }
    await view.use('insert');
    await expect(page.locator('#jp-main-statusbar')).toContainText('| Idle');
    const cell = await lab.run('sweep.summary("score")');
    await expect(cell.locator('table')).toContainText('8.005');
  });
});
