/** The sweep view and the sidebar, with 10,000 trials and 64 GPUs live. Prints one line of JSON. */
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { expect } from '@playwright/test';

import type { SweepView } from '../../src/api/types';
import { requirePrograms, test } from '../support/fixtures';
import { setGpu } from '../support/gateway';
import { Lab } from '../support/lab';
import { PYTHON, ROOT } from '../support/programs';
import { JupyterServer, SWEEPS } from '../support/server';
import { View } from '../support/view';
import { Meter } from './meter';
import { longestTask, reportDelays, timeToDraw } from './probes';

requirePrograms();

const GPUS = 64;
const PANES = ['Leaderboard', 'Curves', 'Heat map', 'Matrix', 'Timeline', 'Trials'];
const SECONDS = 6;
const ROW = '[data-current=true] [role=gridcell]';

function prepare(part: string, scratch: string): string {
  const [script, env] = [path.join(__dirname, 'prepare.py'), { ...process.env, PYTHONPATH: ROOT }];
  return execFileSync(PYTHON, [script, part, scratch], { cwd: scratch, env, encoding: 'utf8' });
}

/** Every reading of every GPU changes, as on real ones. */
function vary(folder: string): void {
  for (let index = 0; index < GPUS; index++) {
    const load = Math.random();
    setGpu(folder, index, {
      utilization: 60 + 40 * load,
      memory_used: 2 ** 20 * Math.round(9000 + 900 * load),
      power: 45 + 25 * load,
      temperature: 60 + 10 * load,
    });
  }
}

test('the sweep view at scale', async ({ browser, page, scratch }) => {
  const env = JSON.parse(prepare('gpus', scratch)) as Record<string, string>;
  const server = new JupyterServer(scratch, { here: { backend: 'local' } }, env);
  const readings = setInterval(vary, 1000, path.join(scratch, 'gpus'));
  const counts = async () => (await server.ask<SweepView>('GET', `${SWEEPS}/large/status`)).counts;
  try {
    await server.start();
    const meter = new Meter(Number(new URL(server.url).port));
    const address = new URL(`lab?token=${server.token}`, server.url);
    address.port = String(await meter.listen());
    prepare('sweep', scratch);
    const lab = new Lab(page, server);
    const view = new View(lab, 'large');
    await page.goto(address.href);
    await lab.tab.click();
    await server.ask('POST', `${SWEEPS}/large/resume`, {});
    await expect(lab.sidebar.locator('.jp-GpuFarm-tile[title*=large]')).toHaveCount(GPUS);
    await expect.poll(async () => (await counts()).done).toBeGreaterThan(9000);

    const [before, began] = [await counts(), Date.now()];
    const open = lab.sweep('large').getByRole('button', { name: 'Open', exact: true });
    const drawn = await timeToDraw(open, ROW);
    const panes: Record<string, Record<string, number>> = {};
    let delays: number[] = [];
    for (const name of PANES) {
      const tab = await view.tab.getByRole('tab', { name, exact: true }).elementHandle();
      let rates = { socket: 0, http: 0 };
      // From the click on its tab, so that its first drawing counts too.
      const task = await longestTask(browser, page, async () => {
        await tab?.evaluate((node: HTMLElement) => node.click());
        await page.waitForFunction(row => document.querySelector(row), ROW, { polling: 100 });
        const [first, since] = [{ ...meter.bytes }, Date.now()];
        if (name === 'Curves') {
          const latest = view.pane.locator('[aria-rowindex="2"] > [data-kind=number]');
          delays = await reportDelays(latest, 100, 2 * SECONDS);
        } else {
          await sleep(1000 * SECONDS);
        }
        const rate = (kind: keyof typeof first) =>
          Number(((meter.bytes[kind] - first[kind]) / (Date.now() - since)).toFixed(1));
        rates = { socket: rate('socket'), http: rate('http') };
      });
      panes[name] = {
        longest_task_ms: task.wall,
        longest_task_cpu_ms: task.cpu,
        socket_kb_per_s: rates.socket,
        http_kb_per_s: rates.http,
        total_kb_per_s: Number((rates.socket + rates.http).toFixed(1)),
      };
    }
    const after = await counts();
    expect(after.running, 'the GPUs were busy to the end').toBeGreaterThan(GPUS / 2);
    const worst = (figure: string) => Math.max(...Object.values(panes).map(of => of[figure] ?? 0));
    delays.sort((a, b) => a - b);
    const figures = {
      trials: after.total,
      gpus: GPUS,
      trials_ended_per_s: Number(
        ((1000 * (after.done - before.done)) / (Date.now() - began)).toFixed(1),
      ),
      drawn_ms: drawn,
      longest_task_ms: worst('longest_task_ms'),
      longest_task_cpu_ms: worst('longest_task_cpu_ms'),
      total_kb_per_s: worst('total_kb_per_s'),
      report_on_screen_ms: { median: delays[delays.length >> 1], worst: delays.at(-1) },
      panes,
    };
    console.log(JSON.stringify(figures));
  } finally {
    clearInterval(readings);
    await server.stop();
  }
});
