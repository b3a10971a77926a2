import { expect } from '@playwright/test';

import { expectAccessible, expectAccessibleInBothThemes } from './support/axe';
import { requirePrograms } from './support/fixtures';
import { hubTest as test } from './support/hub-fixtures';
import { notebook } from './support/notebooks';
import { OpenNotebook } from './support/outputs';

requirePrograms();

const CARD = '.jp-GpuFarm-card';
const API = '/user/notebook/gpufarm/api/v1';

test.use({ viewport: { width: 1366, height: 660 } });

test('a notebook keeps its results', async ({ hub, gate, page }) => {
  const lab = await hub.logIn(page, 'notebook');
  const book = new OpenNotebook(lab, 'kept.ipynb');
  const launch = 'gf.launch(keep, {"lr": [0.5, 0.25]}, seeds=2, minimize="loss"';
  await book.open(
    notebook(
      `import jupyter_gpufarm as gf\ndef keep(lr, seed):\n    ${gate.code}\n    return {"loss": lr + seed / 100}`,
      `${launch}, name="kept")`,
      `${launch})`,
      '%load_ext jupyter_gpufarm\n%gpufarm gpus',
      '%gpufarm',
    ),
  );

  await test.step('an unnamed launch says what it repeats, beside Cancel', async () => {
    await book.menu('Run', 'Run All Cells');
    await expect(await book.card(4)).toContainText('New sweep');
    const actions = (await book.card(2)).getByRole('group', { name: 'Actions' });
    await expect(actions).toContainText("This repeats the sweep 'kept'");
    await expectAccessible(page, CARD);
  });

  await test.step('with no kernel, the outputs are live and Cancel works', async () => {
    await book.save();
    await book.menu('Kernel', 'Shut Down Kernel');
    await expect(page.locator('#jp-main-statusbar')).toContainText('No Kernel');
    const repeat = await book.card(2);
    await repeat.getByRole('button', { name: 'Cancel…' }).press('Enter');
    await repeat.getByRole('button', { name: 'Cancel sweep' }).press('Enter');
    await expect(repeat).toContainText('4 cancelled');
    await expect(await book.card(3)).toContainText('Stand-in GPU');
  });

  await test.step('progress is no change to the notebook, but a save holds it', async () => {
    await book.save();
    gate.holdFromSeed(1);
    await expect(await book.card(1)).toContainText('2 done');
    await expect(book.tab).not.toHaveClass(/jp-mod-dirty/);
    await book.save();
    expect(book.saved(1, 'text/plain')).toContain('2 of 4 done');
  });

  await test.step('the end reaches the file, though its output is out of view', async () => {
    await book.card(4);
    await expect(book.panel.locator(CARD).first()).not.toBeInViewport();
    gate.open();
    await expect(book.tab).toHaveClass(/jp-mod-dirty/);
    await book.save();
    expect(book.saved(1, 'text/plain')).toMatch(/4 of 4 done.*lr=0\.25 +0\.255.*lr=0\.5 /s);
    expect(book.saved(1, 'text/html')).toContain('<td>lr=0.25</td><td>0.255</td>');
    expect(book.file()).not.toContain('widget');
  });

  await test.step('after a reload every output is there', async () => {
    await lab.reload();
    await expect(await book.card(4)).toContainText('New sweep');
    await expect(await book.card(3)).toContainText(/cluster|GPU/);
    const card = await book.card(1);
    await expect(card.getByRole('list', { name: 'Leaderboard' })).toContainText(
      /lr=0\.25.*lr=0\.5/,
    );
    await expect(book.panel).not.toContainText('model not found');
  });

  await test.step('an untrusted copy is live, and never shows another sweep of its name', async () => {
    const copy = new OpenNotebook(lab, 'kept-copy.ipynb');
    const payload = /"created": [\d.]+(?=,\s+"name": "keep-\d+")/;
    await copy.open(book.file().replace(payload, '"created": 1'));
    await expect(await copy.card(4)).toContainText('run this cell');
    await expect(await copy.card(2)).toContainText(/is a different one.*was cancelled/);
    const card = await copy.card(1);
    await expect(card.getByRole('list', { name: 'Leaderboard' })).toBeVisible();

    expect((await hub.ask('notebook', `${API}/sweeps/kept`, 'DELETE')).status).toBe(200);
    await expect(card).toContainText('Your server has no sweep "kept"');
    await expect(card.getByRole('row')).toHaveText([/mean loss/, /lr=0\.25/, /lr=0\.5/]);
    await expectAccessibleInBothThemes(page, CARD);
  });

  await expect.poll(() => hub.clusters('notebook')).toEqual([]);
});
