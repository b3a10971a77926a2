import { expect } from '@playwright/test';

import { expectAccessible, expectAccessibleInBothThemes, setTheme } from './support/axe';
import { requirePrograms, sharingTest as test } from './support/fixtures';
import { notebook } from './support/notebooks';

requirePrograms();

test.use({ permissions: ['clipboard-read', 'clipboard-write'] });

const TRAIN = `import os
def train(lr=0.01, width=64, seed=0, **more):
    return {"loss": lr * width + more["depth"] + int(os.environ["SHIFT"])}`;

const SCRIPT = `import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.1)
parser.add_argument("--act", choices=["relu", "tanh"], default="relu")
print("loss", parser.parse_args().lr)
`;

test('a function is swept, tried first, copied and cloned', async ({ lab, page, gate }) => {
  await lab.open('a.ipynb', notebook(`${TRAIN}\nseed = 0\n${gate.code}`));
  const launch = lab.button(/^Launch/);

  await test.step('the toolbar opens the form, which waits for a busy kernel', async () => {
    await lab.start('def train');
    await page.locator('[data-command="gpufarm:sweep-notebook"]').click();
    await expect(lab.button('New sweep')).toBeFocused();
    await expect(lab.sidebar).toContainText('The kernel is busy');
    gate.open();
    await expect(lab.field('Function')).toHaveValue('train');
    await expect(lab.field('width')).toHaveAttribute('placeholder', '64');
  });

  await test.step('a bad value shows beside its field, and nothing starts', async () => {
    await lab.button('Hardware').click();
    await lab.button('More options').click();
    const bad = { width: 'range(0)', Seeds: 'many', 'Max slots': '-1', Timeout: 'soon' };
    for (const [label, text] of Object.entries(bad)) {
      await lab.field(label).fill(text);
      await expect(lab.field(label)).toHaveAttribute('aria-invalid', 'true');
      await expect(lab.field(label)).toHaveAccessibleDescription(
        await lab.form.getByRole('alert').innerText(),
      );
      await expect(launch).toBeDisabled();
      await lab.field(label).press('Enter');
      await lab.field(label).fill('');
      await expect(launch).toBeEnabled();
    }
    await lab.fill({ width: 'range(1000)', Seeds: '101' });
    await expect(lab.form.getByRole('alert')).toContainText('100,000');
    await expect(lab.sidebar).toContainText('No sweeps yet');
    await lab.button('Make a range for lr').click();
    await expectAccessibleInBothThemes(page);
    await setTheme(page, 'Light');
    await lab.button('Reset').click();
    await expect(lab.field('width')).toHaveValue('');
  });

  await test.step('a range and an added parameter are counted', async () => {
    await lab.fill({ From: '0.01', To: '1', Count: '3' });
    await lab.field('Count').press('Enter');
    await expect(lab.field('lr')).toHaveValue('logspace(-2, 0, 3)');
    await expect(lab.field('lr')).toHaveAccessibleDescription(/0\.01.*0\.1.*1.*float/);
    await lab.fill({ Parameter: 'depth' });
    await lab.button('Add').click();
    await lab.fill({
      depth: '2',
      Metric: 'loss',
      'Environment variables': 'SHIFT=10',
      Name: 'first',
    });
    await expect(lab.field('Best is')).toHaveValue('minimize');
    await expect(lab.form.getByRole('status')).toHaveText('3 configurations × 1 seed');
    await expect(lab.form).toContainText(/Ships.*Time not known yet/);
  });

  await test.step('it is copied as code, and survives a reload', async () => {
    const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
    await lab.button('Python').click();
    await expect.poll(clipboard).toMatch(/gf\.launch\(\s*train,[^]*minimize='loss'/);
    await lab.button('Magic').click();
    await expect.poll(clipboard).toContain('%gpufarm run train lr=');
    await lab.reload();
    await lab.idle();
    await lab.command('New Sweep…');
    await expect(lab.field('lr')).toHaveValue('logspace(-2, 0, 3)');
    await expect(lab.field('depth')).toHaveValue('2');
  });

  const sweep = lab.sweep('first');
  await test.step('one trial runs first, and gives an estimate', async () => {
    await lab.button('Try one trial first').click();
    await expect(sweep).toContainText(/paused.*1 done2 queued/);
    await lab.button('New sweep').click();
    await expect(lab.form).toContainText(/About \d+ s.*slot-hours/);
    await sweep.getByRole('button', { name: 'Resume' }).click();
    await sweep.getByRole('button', { name: 'first finished' }).click();
    await expect(sweep.getByRole('list', { name: 'Leaderboard' })).toContainText(
      /lr=0\.01.*12\.64/,
    );
  });

  await test.step('a clone has the same form, and runs with its edits', async () => {
    await lab.button('Reset').click();
    await sweep.getByRole('button', { name: 'Clone and edit' }).click();
    await expect(lab.form).toContainText('Cloned from first');
    await expect(lab.field('Best is')).toHaveValue('minimize');
    await lab.fill({ lr: '0.5', Name: 'second' });
    await lab.button('Launch 1 trial').click();
    await lab.button('second finished').click();
    await expect(lab.sweep('second')).toContainText('44.00');
    await expectAccessible(page);
  });
});

test('a script, a sweep file and an unsaved notebook are swept', async ({ lab, page }) => {
  lab.write('fit.py', SCRIPT);
  lab.write('grid.yaml', 'script: fit.py\ngrid: {lr: [0.25, 0.5]}\nname: from-yaml\n');
  await lab.open('b.ipynb', notebook('size = 1'));

  await test.step("a script, from the file browser's menu", async () => {
    await page.locator('.jp-DirListing-item', { hasText: 'fit.py' }).click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Sweep on GPUs…' }).click();
    await expect(lab.field('File')).toHaveValue('fit.py');
    await lab.button('Use every choice of act').click();
    await lab.fill({ Name: 'script' });
    await lab.form.getByText(/^Ships/).click();
    await expect(lab.form.getByRole('list', { name: 'Shipped files' })).toContainText('fit.py');
    await lab.button('YAML').click();
    await expect
      .poll(() => page.evaluate(() => navigator.clipboard.readText()))
      .toMatch(/script: "fit.py"[^]*"act": \["relu", "tanh"\]/);
    await expectAccessible(page);
    await lab.button('Launch 2 trials').click();
    await expect(lab.sweep('script')).toContainText('2 done');
  });

  await test.step('a sweep file, from the dialog, fills the form', async () => {
    await lab.button('New sweep').click();
    await lab.field('File').fill('absent.py');
    await expect(lab.field('File')).toHaveAccessibleDescription(/There is no file absent\.py/);
    await lab.button('Browse…').click();
    const dialog = page.locator('.jp-Dialog');
    await dialog.locator('.jp-DirListing-item', { hasText: 'grid.yaml' }).click();
    await dialog.getByRole('button', { name: 'Select' }).click();
    await expect(lab.field('lr')).toHaveValue('0.25,0.5');
    await lab.button('Launch 2 trials').click();
    await expect(lab.sweep('from-yaml')).toContainText('2 done');
  });

  await test.step('a notebook is saved before it is read', async () => {
    await page.locator('.jp-CodeCell .cm-content').fill('depth = 3');
    await lab.button('New sweep').click();
    await lab.button('A function').click();
    await lab.button('Sweep the whole notebook instead').click();
    await expect(lab.field('depth')).toHaveAttribute('placeholder', '3');
    await lab.button('Reset').click();
    await lab.fill({ depth: '4', Name: 'whole' });
    await lab.button('Launch 1 trial').click();
    await expect(lab.sweep('whole')).toContainText('1 done');
  });

  await test.step('the oldest sweep has folded away', async () => {
    await expect(lab.sweep('script')).toHaveCount(0);
    await lab.button('Older sweeps').click();
    await expect(lab.sweep('script')).toContainText('2 done');
  });
});
