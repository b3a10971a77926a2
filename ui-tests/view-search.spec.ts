import { expect } from '@playwright/test';

import { expectAccessible, expectAccessibleInBothThemes } from './support/axe';
import { requirePrograms, sharingTest as test } from './support/fixtures';
import { notebook } from './support/notebooks';
import { View } from './support/view';

requirePrograms();

const ROOT = '.jp-GpuFarmView';
const TRAIN = `import math, random, jupyter_gpufarm as gf
def train(lr=0.01, opt="a", seed=0):
    return {"score": math.log10(lr) + random.Random(f"{lr}{seed}").gauss(0, 0.001)}`;

test('a raced search goes from the form to its verdict, on a budget', async ({ lab, page }) => {
  const view = new View(lab, 'drawn');
  const { header, pane, rows, trial } = view;
  await lab.open('a.ipynb', notebook(TRAIN, 'gf.get("drawn")'));
  await lab.run('def train');
  await lab.tab.click();

  await test.step('the form refuses a race that could decide nothing', async () => {
    await lab.field('Search').selectOption('Sobol');
    await lab.button('Make a range for lr').click();
    await lab.button('Use').click();
    await lab.button('Spend less').click();
    await lab.field('Race seeds').check();
    await lab.fill({ opt: 'a, b', Samples: '4', Seeds: '2', Metric: 'score', Name: 'drawn' });
    await expect(lab.field('Race seeds')).toHaveAccessibleDescription(/nothing to decide/);
    await lab.fill({ Seeds: '10', Budget: '1e-9' });
    await expect(lab.button('Launch up to 40 trials')).toBeEnabled();
    await expect(lab.field('lr')).toHaveAccessibleDescription(/loguniform\(0\.001,0\.1\)/);
    await expectAccessible(page);
    await lab.button('Launch up to 40 trials').click();
    await expect(lab.sweep('drawn')).toContainText(/paused.*budget/);
    await lab.tab.click();
  });

  await test.step('with more budget it goes on, and stops the losers', async () => {
    await view.open();
    await expect(view.tool('pause')).toHaveJSProperty('disabled', true);
    await header.getByRole('button', { name: 'Raise the budget…' }).click();
    await header.getByLabel('More slot-hours').fill('2');
    await page.keyboard.press('Enter');
    await expect(header).toContainText(/finished.*Sobol search.*of 2\.00 slot-hours.*saved/);
    await expect(pane.getByRole('region', { name: 'Verdict' })).toContainText('A clear winner');
    await expect(rows).toHaveText([/Best$/, /Stopped$/, /Stopped$/, /Stopped$/]);
    await expect(pane).toContainText('too few to tell the effects of their parameters apart');
  });

  await test.step('parallel coordinates, by keyboard and by pointer', async () => {
    await view.show('Search');
    const marked = pane.locator('path[data-kind=marked]');
    await expect(marked).toHaveAttribute('d', /2,0\.000h0$/);
    await pane.getByRole('grid').press('End');
    await expect(marked).toHaveAttribute('d', /2,1\.000h0$/);
    const lower = pane.getByRole('slider', { name: 'score, lower limit' });
    await lower.press('ArrowUp');
    await expect(pane.getByRole('status')).toHaveText('3 of 4 configurations');
    const mean = await rows.last().locator('strong').innerText();
    await expect(lower).toHaveAttribute('aria-valuetext', mean);

    const upper = pane.getByRole('slider', { name: 'score, upper limit' });
    const { height } = (await upper.boundingBox())!;
    const [sourcePosition, targetPosition] = [5, height / 2].map(y => ({ x: 8, y }));
    // Forced, since only the thumb takes the pointer.
    await upper.dragTo(upper, { sourcePosition, targetPosition, force: true });
    await expect(rows).toHaveText([/^3/]);
    await expectAccessibleInBothThemes(page, ROOT);
    await pane.getByRole('button', { name: 'Reset limits' }).click();
    await expect(rows).toHaveCount(4);
  });

  await test.step('one configuration is run after all, and then every one', async () => {
    await rows.last().click();
    await expect(trial.getByRole('note')).toContainText(/race/i);
    await trial.getByRole('button', { name: 'Run its stopped trials' }).click();
    await expect(rows.filter({ hasText: /10 of 10Behind/ })).toHaveCount(1);

    await page.getByRole('tab', { name: 'a.ipynb' }).click();
    const widget = (await lab.run('gf.get')).locator('.jp-GpuFarm-card');
    await expect(widget).toContainText(/saved.*Stopped/);
    await widget.getByRole('button', { name: 'Run the stopped trials…' }).click();
    await expectAccessible(page, '.jp-GpuFarm-card');
    await widget.getByRole('button', { name: /^Run \d+ trials/ }).click();
    await expect(widget).toContainText('40 done');
  });

  await test.step('more samples are drawn, which tell the parameters apart', async () => {
    await page.getByRole('tab', { name: 'drawn' }).click();
    await pane.getByRole('button', { name: 'Add samples…' }).click();
    await view.dialog.getByRole('textbox').fill('4');
    await view.answer('Add samples');
    await expect(pane.getByRole('status')).toHaveText('8 of 8 configurations');
    await view.show('Leaderboard');
    await expect(pane.getByRole('group', { name: 'What matters' })).toContainText(/lr.*seed <1%/);
    await page.getByRole('tab', { name: 'a.ipynb' }).click();
    await expect(page.locator('.jp-Notebook .jp-GpuFarm-card')).toContainText('What matters');
  });
});
