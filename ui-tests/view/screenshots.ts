/** Makes the pictures of docs/sweep-view.md. The training is real; the GPUs are stand-ins. */
import path from 'node:path';

import { expect } from '@playwright/test';

import { gatewayTest as test, requirePrograms } from '../support/fixtures';
import { notebook } from '../support/notebooks';
import { ROOT } from '../support/programs';
import { View } from '../support/view';

requirePrograms();

test.use({ viewport: { width: 1280, height: 720 }, deviceScaleFactor: 1.5 });

const CODE = `import time, numpy as np, jupyter_gpufarm as gf
from sklearn.datasets import load_digits
X, Y = load_digits(return_X_y=True)
X = X / 16
def train(lr, width, seed, epochs=30, pause=0.1):
    random = np.random.default_rng(seed)
    w1, w2 = random.normal(0, 0.1, (64, width)), random.normal(0, 0.1, (width, 10))
    def forward(x):
        hidden = np.maximum(x @ w1, 0)
        odds = np.exp(hidden @ w2)
        return hidden, odds / odds.sum(1, keepdims=True)
    for epoch in range(epochs):
        for batch in np.array_split(random.permutation(1400), 44):
            hidden, p = forward(X[batch])
            error = (p - np.eye(10)[Y[batch]]) / len(batch)
            w1 -= lr * X[batch].T @ (error @ w2.T * (hidden > 0))
            w2 -= lr * hidden.T @ error
        p = forward(X[1400:])[1]
        loss, accuracy = -np.log(p[range(397), Y[1400:]]).mean(), (p.argmax(1) == Y[1400:]).mean()
        gf.report(loss=loss, step=epoch)
        time.sleep(pause)  # the GPU is read once a second
        print(f"epoch {epoch:2}  loss {loss:.3f}  accuracy \\x1b[32m{accuracy:.3f}\\x1b[0m")
    np.savez(f"{gf.trial().output_dir}/weights.npz", w1=w1, w2=w2)
    return {"accuracy": accuracy}
grid = {"lr": [0.01, 0.03, 0.3], "width": [8, 16, 64]}
sweep = gf.launch(train, grid, seeds=4, maximize="accuracy", name="digits")`;
const SEARCH = `space = {"lr": gf.loguniform(3e-3, 1), "width": gf.uniform(4, 64, 1), "epochs": [3, 10, 30]}
options = dict(search="sobol", samples=32, seeds=6, race=True, max_gpu_hours=2)
sweep = gf.launch(train, {**space, "pause": 0}, maximize="accuracy", name="search", **options)`;

test('sweep-view.png, sweep-curves.png and sweep-search.png', async ({ lab, page, gateway }) => {
  gateway.facts.uuids.forEach((_, index) =>
    gateway.setGpu(index, { utilization: 80, memory_used: 2 ** 31 }),
  );
  const font = "'Liberation Sans', sans-serif";
  lab.server.setSettings('apputils-extension/themes', { overrides: { 'ui-font-family': font } });
  const view = new View(lab, 'digits');
  const shoot = async (name: string, { tab } = view) => {
    await page.mouse.move(0, 0);
    await tab.screenshot({
      path: path.join(ROOT, 'docs/images', name),
      style: '.Toastify { display: none }',
    });
  };
  await lab.open('digits.ipynb', notebook(CODE, SEARCH));
  await lab.run('def train');
  await view.open();
  await expect(view.header).toContainText('36 done', { timeout: 300_000 });
  await expect(view.rows).toHaveText(Array(9).fill(/4 of 4/));
  await shoot('sweep-view.png');

  await view.rows.first().click();
  await view.show('Curves');
  await view.redraws(() => view.pane.getByLabel('Logarithmic y axis').check());
  await expect(view.trial.getByRole('log')).toContainText('epoch 29');
  await shoot('sweep-curves.png');

  const search = new View(lab, 'search');
  await page.getByRole('tab', { name: 'digits.ipynb' }).click();
  await lab.run('space =');
  await search.open();
  const state = search.header.locator('.jp-GpuFarm-badge');
  await expect(state).toHaveText('finished', { timeout: 300_000 });
  await search.show('Search');
  await expect(search.pane.getByRole('status')).toHaveText('32 of 32 configurations');
  await shoot('sweep-search.png', search);
});
