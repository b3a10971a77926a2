import { expect } from '@playwright/test';

import { expectAccessible } from './support/axe';
import { requirePrograms, sharingTest as test } from './support/fixtures';
import { Lab } from './support/lab';
import { notebook } from './support/notebooks';
import { View } from './support/view';

requirePrograms();

const code = (gate: string) => `import jupyter_gpufarm as gf
def train(width, seed):
    print(*range(100), sep="\\n", flush=True)
    gf.report(loss=2, step=0)
    ${gate}
    print("the end")
    gf.report(loss=1, step=1)
    return width + seed
sweep = gf.launch(train, {"width": range(2000)}, seeds=4, maximize="value", name="wide")`;

test('a sweep of 10,000 trials is steered from its tab', async ({ lab, page, gate }) => {
  const view = new View(lab, 'wide');
  const { header, pane, rows, trial } = view;
  const log = trial.getByRole('log', { name: 'Log' });
  await lab.open('a.ipynb', notebook(code(gate.code)));
  await lab.run('def train');
  await view.open();
  await expect(header).toContainText('2 running');
  await expect(pane).toContainText('No results yet');
  await expect(view.tool('delete')).toHaveJSProperty('disabled', true);

  await test.step('add seeds and pause', async () => {
    await view.use('seeds');
    await expect(view.dialog).toContainText('It has 4 now, and each adds 2,000 trials');
    await view.dialog.getByRole('textbox').fill('1');
    await view.answer('Add seeds');
    await expect(header).toContainText('10,000 trials');
    await view.use('pause');
    await expect(header).toContainText(/paused/i);
  });

  await test.step('updates move neither focus nor scroll, and hidden panes rest', async () => {
    await view.show('Curves');
    await expect(rows.first()).toContainText('2.000');
    await view.show('Trials');
    await pane.getByLabel('Filter trials').fill('running');
    await expect(rows).toHaveCount(2);
    const asked: string[] = [];
    page.on('request', request => asked.push(request.url()));
    await rows.first().click();
    await expect(log.getByText('99')).toBeInViewport();
    await view.redraws(() => view.choose('Reading', 'Memory (GiB)', trial), trial);
    await log.evaluate(node => node.scrollTo(0, 0));
    await pane.getByLabel('Filter trials').fill('');
    await expect(pane.getByRole('status')).toHaveText('10,000 of 10,000 trials');
    await pane.getByRole('grid').press('End');
    const last = pane.locator('[aria-rowindex="10001"]');
    await expect(last).toBeInViewport();
    expect(await rows.count()).toBeLessThan(60);

    gate.open();
    await expect(header).toContainText('2 done9,998 queued');
    await expect(log).toContainText('the end');
    await expect(log.getByText('0', { exact: true })).toBeInViewport();
    await expect(last).toBeInViewport();
    await expect(pane.getByRole('grid')).toBeFocused();
    expect(asked.filter(url => /\/wide\/(curves|ranking)/.test(url))).toEqual([]);
    await page.keyboard.press('Escape');
    await view.show('Curves');
    await expect(rows.first()).toContainText('1.000');
  });

  await test.step('resume and cancel', async () => {
    gate.holdFromSeed(0);
    await expect(view.tool('pause')).toHaveText('Resume');
    await view.use('pause');
    await expect(header).toContainText('2 running');
    await view.use('cancel');
    await view.answer('Keep it');
    await view.use('cancel');
    await expect(view.dialog).toContainText('kills 2 running trials and drops 9,996 queued trials');
    await view.answer('Cancel sweep');
    await expect(header).toContainText('2 done9,998 cancelled');
    await view.show('Matrix');
    await expect(pane.getByRole('grid')).toHaveAttribute('aria-rowcount', '2001');
  });

  await test.step('stale while the server is away', async () => {
    await page.route('**/gpufarm/api/v1/sweeps/**', route => route.abort());
    await expect(view.tab.getByRole('alert')).toContainText(/Not connected.*out of date/);
    await expect(header).toContainText('2 done');
    await expect(view.tool('seeds')).toHaveJSProperty('disabled', true);
    await expectAccessible(page, '.jp-GpuFarmView');
    await page.unrouteAll();
    await expect(view.tab.getByRole('alert')).toHaveCount(0);
  });

  await test.step('clone and delete', async () => {
    await view.use('clone');
    await expect(lab.field('Seeds')).toHaveValue('5');
    await lab.tab.click();
    // A second window, which will find its sweep gone.
    const other = await page.context().newPage();
    await other.goto(`${lab.server.url}lab/workspaces/other`);
    const otherView = new View(new Lab(other, lab.server), 'wide');
    await otherView.open();

    await view.use('delete');
    await view.answer('Delete sweep');
    await expect(view.tab).toHaveCount(0);
    await expect(otherView.tab).toContainText('There is no sweep called "wide"');
  });
});
