import { expect, type Locator } from '@playwright/test';

import { expectAccessible, expectAccessibleInBothThemes } from './support/axe';
import { requirePrograms } from './support/fixtures';
import { hubTest as test } from './support/hub-fixtures';
import { notebook } from './support/notebooks';
import { View } from './support/view';

requirePrograms();

test.use({ viewport: { width: 1366, height: 660 } });

const ROOT = '.jp-GpuFarmView';
const [FOLDS, BASELINE, DRAWN] = ['view-folds', 'view-rainfall-runoff-baseline-b2', 'view-drawn'];

/** Wide nets overfit: they end worst, but are best at epoch 1. Width 1 fails on every trial. */
const CODE = `import math, random, jupyter_gpufarm as gf
def train(width, fold, seed):
    if width == 1:
        raise ValueError("too narrow")
    noise = random.Random(f"{width}{fold}").gauss(0, 0.001)
    for epoch, loss in enumerate([9, 4 - width, 3 + width]):
        gf.report(val_loss=loss + fold + noise, step=epoch)
    return {"score": width / 4 + noise, "latency": 10 - width + noise}
def draw(learning_rate, weight_decay, dropout_rate, hidden_units, sequence_length, optimizer, forcing, seed):
    gf.report(loss=dropout_rate, step=0)
    return {"nse": 0.99993 + 1e-5 * math.log10(learning_rate)}
space = dict(
    learning_rate=gf.loguniform(1e-4, 0.1), weight_decay=gf.loguniform(1e-6, 1e-2),
    dropout_rate=gf.uniform(0, 0.5), hidden_units=[64, 128], sequence_length=[90, 365],
    optimizer=["adam", "sgd"],
    forcing=[f"/data/camels/basin_mean_forcing/{name}/all_basins_daily.nc" for name in ("daymet", "nldas")])
sweeps = [
    gf.launch(train, {"width": [0], "fold": range(3)}, name="${BASELINE}"),
    gf.launch(draw, space, search="sobol", samples=12, maximize="nse", name="${DRAWN}"),
    gf.launch(train, {"width": [2, 3, 1], "fold": range(3)}, name="${FOLDS}"),
]`;

test('every screen shows the one ranking, and can be read', async ({ hub, page }) => {
  const lab = await hub.logIn(page, 'view');
  const view = new View(lab, FOLDS);
  const { pane, rows, trial } = view;
  const verdict = pane.getByRole('region', { name: 'Verdict' });
  const inSidebar = lab.sweep(FOLDS);
  const texts = (cells: Locator) => cells.allTextContents();
  await lab.open('view.ipynb', notebook(CODE, `gf.get("${FOLDS}")`));
  await lab.run('def train');
  await view.openBeside();
  await expect(view.header).toContainText('6 done3 failed');

  await test.step('with no goal, nothing is best anywhere', async () => {
    await view.unfold();
    await expect(inSidebar).toContainText('none is the best');
    await expect(verdict).toContainText('Not ranked');
    await expect(pane.locator('[data-standing=best]')).toHaveCount(0);
    await view.show('Heat map');
    await expect(pane.locator('[role=gridcell]')).toHaveCount(9);
    await expect(pane.locator('td[data-best]')).toHaveCount(0);
    await view.show('Curves');
    await expect(pane).toContainText('none is ranked');
    await view.show('Leaderboard');
  });

  await test.step('a guess says so, is exported as shown, and can be kept', async () => {
    await view.choose('Average over', 'fold');
    await expect(rows).toHaveCount(3);
    await view.choose('Metric', 'latency');
    await expect(pane).toContainText('Guessed from its name: lower latency is better.');
    await expect(rows).toHaveText([/^13.*3 of 3Best/, /^22.*Behind/, /^1.*0 of 3No result/]);
    await expect(verdict).toContainText('The best of those that finished');
    await expectAccessible(page, ROOT);
    await view.use('export');
    const table = await view.download(page.getByRole('menuitem', { name: 'Leaderboard as CSV' }));
    expect(table.text).toMatch(/^width,mean.*\r\n3,(7\.0|6\.9).*\r\n2,/);
    await pane.getByRole('button', { name: 'Keep this ranking' }).click();
    await expect(pane).not.toContainText('Only this tab');
    await expect(inSidebar).toContainText(
      /Lowest latency.*width=3 Best.*3 of 3 repeats.*The best of those that finished/,
    );
  });

  await test.step('the best epoch changes the winner, and says that it flatters', async () => {
    await view.choose('Metric', 'val_loss');
    await expect(verdict).toContainText('width=2');
    await view.choose('Score at', 'Best epoch');
    await expect(verdict).toContainText(/width=3.*That flatters/);
    await expect(inSidebar).toContainText(/Lowest val_loss.*width=3 Best.*That flatters/);
    await page.getByRole('tab', { name: 'view.ipynb' }).click();
    await expect((await lab.run('gf.get')).locator('.jp-GpuFarm-card')).toContainText(
      /Lowest val_loss.*width=3 Best.*The best of those that finished/,
    );
    await page.getByRole('tab', { name: FOLDS }).click();
  });

  await test.step('every pane counts repeats, and its chart can be saved', async () => {
    const save = (format: string) =>
      view.download(pane.getByRole('button', { name: `Save chart as ${format}` }));
    expect((await save('SVG')).text).toMatch(/Lowest val_loss.*width=3.*intervals over fold/);
    await view.show('Heat map');
    await expect(pane.locator('td[data-best]')).toHaveAttribute('title', 'width=3: 3 of 3 repeats');
    expect((await save('SVG')).text).toContain('the best is framed');
    await view.show('Curves');
    await expect(pane).toContainText(/means over fold.*Showing the best by val_loss/);
    await expect(rows).toHaveText([/3$/, /2$/, /1$/]);
    const picture = await save('PNG');
    expect([picture.name, picture.text.slice(1, 4)]).toEqual([`${FOLDS}-val_loss.png`, 'PNG']);
    await view.show('Trials');
    await pane.getByLabel('Filter trials').fill('done duration<10min');
    await expect(pane.getByRole('status')).toHaveText('6 of 9 trials');
  });

  await test.step('in a small window, an open trial leaves the tabs free', async () => {
    await page.setViewportSize({ width: 1024, height: 640 });
    await view.show('Leaderboard');
    await rows.first().click();
    await view.choose('fold', '2', trial);
    await expect(trial.getByRole('heading', { level: 3 })).toHaveText('width=3 fold=2');
    await expect(rows.first()).toHaveAttribute('aria-selected', 'true');
    await view.show('Trials');
    await expect(pane.getByLabel('Filter trials')).toBeVisible();
    await expectAccessible(page, ROOT);
    await trial.getByRole('button', { name: 'Close the trial' }).click();
    await page.setViewportSize({ width: 1366, height: 660 });
  });

  await test.step('seven parameters and close means are told apart', async () => {
    const drawn = new View(lab, DRAWN);
    await drawn.openBeside();
    await expect(drawn.header).toContainText('12 done');
    await expect(drawn.rows.first()).toContainText(/0\.9999\d.*…(daymet|nldas)/);
    await expect(drawn.rows.first().locator('strong')).toBeInViewport();
    const means = await texts(drawn.rows.locator('strong'));
    expect(new Set(means).size).toBe(means.length);
    await drawn.show('Search');
    const ticks = drawn.pane.locator(`${ROOT}-axis`).first().locator('span');
    await expect(ticks).toHaveText(['0.0001', '0.001', '0.01', '0.1']);
    const chart = drawn.pane.getByRole('button', { name: 'Save chart as SVG' });
    expect((await drawn.download(chart)).text).toContain('learning_rate');
    await drawn.show('Heat map');
    const cells = drawn.pane.locator('[role=gridcell]');
    await expect(cells.first()).toBeVisible();
    const shown = await texts(cells);
    expect(shown.filter(text => text === '–').length).toBeLessThanOrEqual(shown.length / 4);
  });

  await test.step('sweeps are compared in a tab that survives a reload', async () => {
    await page.getByRole('tab', { name: FOLDS }).click();
    await view.use('compare');
    await view.dialog.getByRole('checkbox', { name: BASELINE }).check();
    await expectAccessible(page, `${ROOT}-others`);
    await view.answer('Compare');
    const both = new View(lab, [FOLDS, BASELINE]);
    await expect(both.rows).toHaveText([
      /folds3.*Best/,
      /folds2/,
      /baseline-b2.*Behind/,
      /No result/,
    ]);
    const table = await both.download(both.pane.getByRole('button', { name: 'Export as CSV' }));
    expect(table.text).toMatch(/^sweep,width,mean.*\r\nview-folds,3,/);
    const saved = page.waitForResponse(
      response =>
        response.url().includes('/api/workspaces/') &&
        /"names":[^}]*"pane":"curves"/.test(response.request().postData() ?? ''),
    );
    await both.show('Curves');
    await saved;
    await lab.reload();
    await page.getByRole('tab', { name: /^Compare/ }).click();
    // The baseline's line is the mean of its three folds, though it averages over nothing itself.
    await expect(both.rows.nth(2)).toHaveText(/^(4\.00|3\.99).*baseline-b20$/);
    await expectAccessibleInBothThemes(page, `[id^=gpufarm-compare] ${ROOT}`);
  });

  await expect.poll(() => hub.clusters('view')).toEqual([]);
});
