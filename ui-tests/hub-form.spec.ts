import { expect } from '@playwright/test';

import type { Leaderboard, Overview, SweepView } from '../src/api/types';
import { expectAccessible, expectAccessibleInBothThemes, setTheme } from './support/axe';
import { requirePrograms } from './support/fixtures';
import { expectInView, openWorkspace, pickFile, showForm } from './support/form';
import { hubTest as test } from './support/hub-fixtures';
import { notebook } from './support/notebooks';

requirePrograms();

test.use({
  viewport: { width: 1366, height: 660 },
  permissions: ['clipboard-read', 'clipboard-write'],
});

const SERVER = '/hub/api/users/form/server';
const API = '/user/form/gpufarm/api/v1';

const SCRIPT = `import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--rate", type=float, default=0.1, help="how fast the reservoir drains, per day")
parser.add_argument("--fold", type=int, default=0)
${[...Array(10).keys()].map(n => `parser.add_argument("--knob${n}", type=int, default=${n})`).join('\n')}
args = parser.parse_args()
print(f"Test RMSE: {abs(args.rate - 0.5) + args.fold / 10:.3f}")
`;
const STUDY = notebook(
  'import json\nsettings = json.load(open("form-basin.json"))',
  'nse = 1 - abs(settings["soil"]["depth"] - 3) / 10',
);
const train = (result: string) => notebook(`def train(lr=0.1):\n    return {"${result}": lr}`);

test('the form leads from code to a result, and clusters keep their settings', async ({
  hub,
  page,
}) => {
  const lab = await hub.logIn(page, 'form');
  const launch = lab.button(/^Launch/);
  const finished = async (name: string) => {
    await expect(lab.sweep(name)).toBeVisible();
    const status = () => hub.read<SweepView>('form', `${API}/sweeps/${name}/status`);
    await expect.poll(status).toMatchObject({ state: 'finished' });
  };
  const winner = async (name: string) => {
    await finished(name);
    const { ranks, best } = await hub.read<Leaderboard>('form', `${API}/sweeps/${name}/summary`);
    return ranks[best ?? -1]?.params;
  };
  const cluster = lab.sidebar.getByRole('group', { name: /^Cluster stand-in-custom/ });
  const clusters = async () => (await hub.read<Overview>('form', `${API}/status`)).clusters;
  lab.write('form_runoff.py', SCRIPT);
  lab.write('form-study.ipynb', STUDY);
  lab.write('form-basin.json', '{"soil": {"depth": 2}, "river": "rhine"}');
  lab.write('form-b.ipynb', train('other'));
  lab.write('form-a.ipynb', train('skill'));
  await openWorkspace(lab);
  await lab.openListed('form-a.ipynb');
  await lab.run('def train');

  await test.step('a script with twelve parameters is swept from the fields in view', async () => {
    await pickFile(lab, 'form_runoff.py');
    const fields = ['File', 'rate', 'Seeds', 'Metric'].map(label => lab.field(label));
    await expectInView(...fields, launch, lab.button('test_rmse'));
    await lab.button('test_rmse').click();
    await expect(lab.field('Best is')).toHaveValue('minimize');
    await expect(lab.field('Best is')).toHaveAccessibleDescription(/Guessed/);
    await lab.fill({ fold: '0, 1', rate: '0.1, 0.5, 0.0O1' });
    await expect(lab.field('rate')).toHaveAccessibleDescription(/0\.0O1.* a number/);
    await expectInView(...fields, lab.field('Best is'), launch);
    await expectAccessibleInBothThemes(page);
    await setTheme(page, 'Light');
    await lab.fill({ rate: '0.1, 0.5' });
  });

  await test.step('an error is beside its field, in its words', async () => {
    await lab.button('Hardware').click();
    await lab.fill({ 'Max GPUs': '1', 'GPUs per trial': '2' });
    await lab.button('Hardware').click();
    await launch.click({ force: true });
    await expect(lab.field('GPUs per trial')).toBeFocused();
    await expect(lab.form.getByRole('alert')).toContainText('“Max GPUs” is 1');
    await expectInView(lab.form.getByRole('alert'), launch);
    await lab.fill({ 'GPUs per trial': 'auto', 'Max GPUs': '' });
  });

  await test.step('Enter straight after typing launches, with a fold averaged', async () => {
    await lab.button('Ranking').click();
    await lab.field('Average over fold').check();
    await lab.button('More options').click();
    await lab.fill({ Timeout: '1h', Description: 'Rhine, 1990' });
    await expectAccessible(page);
    await lab.fill({ Name: 'form-script' });
    await page.keyboard.press('Enter');
    expect(await winner('form-script')).toEqual({ rate: 0.5 });
    const sweep = await hub.read<SweepView>('form', `${API}/sweeps/form-script/status`);
    expect(sweep).toMatchObject({ description: 'Rhine, 1990', average_over: ['fold'] });
  });

  await test.step("a notebook starts afresh, and is offered its config file's keys", async () => {
    await pickFile(lab, 'form-study.ipynb');
    await lab.button('Sweep the keys of form-basin.json').click();
    await expect(lab.field('soil.depth')).toHaveAttribute('placeholder', '2');
    await expect(lab.form).not.toContainText(/Timeout|Average over|About \d/);
    await lab.fill({ 'soil.depth': '2, 3' });
    await lab.button('nse').click();
    await expect(launch).toHaveText('Launch 2 trials');
    await expectInView(lab.field('soil.depth'), lab.field('Best is'), launch);
    await launch.click();
    expect(await winner('form-study-1')).toEqual({ 'soil.depth': 3 });
    await pickFile(lab, 'form_runoff.py');
    await expect(lab.form).toContainText(/Timeout: 1h.*About \d/);
    await lab.button('Python').click();
    await expect
      .poll(() => page.evaluate(() => navigator.clipboard.readText()))
      .toContain("name='form-script'");
  });

  await test.step('neither Resize nor a second Start undoes the first Start', async () => {
    const start = async (fields: Record<string, string>) => {
      await lab.button('Start a cluster…').click();
      const form = lab.sidebar.getByRole('form', { name: 'Start a cluster' });
      await form.getByLabel('GPU type').selectOption('Stand-in A100');
      for (const [label, text] of Object.entries(fields)) {
        await form.getByLabel(label).fill(text);
      }
      await lab.button('Start').click();
      await expect(form).toHaveCount(0);
    };
    const custom = async () => (await clusters()).filter(each => each.profile.includes('custom'));
    await start({ Workers: '2', 'Idle limit': '120' });
    await start({});
    expect(await custom()).toMatchObject([{ reserved: 2, idle_limit: 7200 }]);
    await cluster.getByRole('button', { name: 'Resize…' }).click();
    await cluster.getByLabel('Workers').fill('1');
    await lab.button('Resize').click();
    await expect.poll(custom).toMatchObject([{ reserved: 1, idle_limit: 7200 }]);
  });

  await test.step('a function is launched on it, and an edit that was not run shows', async () => {
    await lab.button('A function').click();
    await lab.button('Hardware').click();
    await lab.field('Profile').selectOption({ index: 1 });
    await lab.fill({ Name: 'form-own', lr: '1, 0.0O1' });
    await page.keyboard.press('Enter');
    await expect(launch).toHaveText('Launch 2 trials anyway');
    await lab.fill({ lr: '1' });
    await expect(launch).toHaveText('Launch 1 trial');
    await launch.click();
    await finished('form-own');
    await cluster.getByRole('button', { name: 'Stop…' }).click();
    await lab.button('Stop cluster').click();
    await showForm(lab);
    await page.locator('.jp-CodeCell .cm-content').first().fill('def train(lr=0.2): return 1');
    await expect(lab.form).toContainText('Cell 1 was edited but not run');
    await lab.run('def train');
    await expect(lab.form).not.toContainText('but not run');
  });

  await test.step("a clone takes its own function and its stopped cluster's options", async () => {
    await page.getByRole('tab', { name: /^File Browser/ }).click();
    await lab.openListed('form-b.ipynb');
    await lab.tab.click();
    await lab.run('"other"');
    await expect(lab.button('other')).toBeVisible();
    await expect(lab.form).not.toContainText(/About \d|skill/);
    await lab.sweep('form-own').getByRole('button', { name: 'Clone and edit' }).click();
    await expect(lab.form).toContainText('from form-a.ipynb');
    await page.getByRole('tab', { name: 'form-b.ipynb' }).click();
    await expect(lab.form).toContainText(/form-own ran train\(\) of .*form-a\.ipynb/);
    await expect(launch).toHaveCount(0);
    await page.getByRole('tab', { name: 'form-a.ipynb' }).click();
    await lab.fill({ Name: 'form-clone' });
    await launch.click();
    await finished('form-clone');
    const profiles = (await hub.read<SweepView[]>('form', `${API}/sweeps`)).map(s => s.profile);
    expect(profiles.slice(0, 2)).toEqual([profiles[1], expect.stringContaining('custom')]);
  });

  await test.step('a stopped server is called that', async () => {
    await expect.poll(() => hub.clusters('form')).toEqual([]);
    await hub.ask('form', SERVER, 'DELETE');
    await expect(page.locator('#gpufarm-sidebar')).toContainText(
      /Your Jupyter server has stopped.*Start it again/,
    );
  });
});
