import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { devNull } from 'node:os';
import path from 'node:path';

import { expect } from '@playwright/test';

import type { SweepView } from '../../src/api/types';
import { OFTEN, Service } from './process';
import { ROOT } from './programs';

/** Given port 0, the oldest Jupyter Server that we support never says which one it got. */
async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

export const SWEEPS = 'gpufarm/api/v1/sweeps';

/** JupyterLab on a free loopback port, with every folder under `scratch`. */
export class JupyterServer {
  readonly root: string;
  token = randomUUID();
  url = '';
  service!: Service;

  constructor(
    private readonly _scratch: string,
    private readonly _profiles: object,
    private readonly _env: Record<string, string> = {},
  ) {
    this.root = this._folder('notebooks');
    // The checkout's build, even where the environment holds an older copy.
    // Not a link: the oldest Jupyter that we support answers 403 for files behind one.
    cpSync(
      path.join(ROOT, 'jupyter_gpufarm/labextension'),
      path.join(this._folder('share/labextensions'), 'jupyter-gpufarm'),
      { recursive: true },
    );
    // Or each page that opens has Yarn run, to see whether JupyterLab should be rebuilt.
    const pageConfig = path.join(this._folder('config/labconfig'), 'page_config.json');
    writeFileSync(pageConfig, JSON.stringify({ buildAvailable: false }));
    this._clear();
  }

  setSettings(plugin: string, settings: object): void {
    const folder = this._folder(`config/lab/user-settings/@jupyterlab/${path.dirname(plugin)}`);
    const file = path.join(folder, `${path.basename(plugin)}.jupyterlab-settings`);
    writeFileSync(file, JSON.stringify(settings));
  }

  /** After `stop`, it comes back at the same address. */
  async start(): Promise<void> {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(JUPYTER|DASK_|GPUFARM_)/.test(name),
    );
    this.service = new Service(
      [
        'jupyterlab',
        '--no-browser',
        '--allow-root',
        '--ip=127.0.0.1',
        `--port=${this.url ? new URL(this.url).port : await freePort()}`,
        '--ServerApp.base_url=/user/ada/', // as on a hub, so that no address can assume "/"
        `--ServerApp.root_dir=${this.root}`,
        '--LanguageServerManager.autodetect=False',
        '--LabApp.news_url=None',
        '--LabApp.extension_manager=readonly',
        '--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate',
      ],
      {
        ...Object.fromEntries(inherited),
        ...this._env,
        HOME: this._folder('home'),
        SSL_CERT_FILE: devNull, // it reaches only this machine, and the public CAs are slow to read
        JUPYTER_TOKEN: this.token,
        JUPYTER_PATH: this._folder('share'),
        JUPYTER_CONFIG_DIR: this._folder('config'),
        JUPYTER_DATA_DIR: this._folder('data'),
        IPYTHONDIR: this._folder('ipython'),
        GPUFARM_HOME: this._folder('gpufarm'),
        GPUFARM_PROFILES: JSON.stringify(this._profiles),
      },
    );
    const address = /http:\/\/127\.0\.0\.1:[1-9]\d*\/user\/ada\//;
    this.url = await this.service.until(() => address.exec(this.service.log)?.[0]);
    // Jupyter prints its address a moment before it listens.
    await expect(() => fetch(`${this.url}api`)).toPass(OFTEN);
  }

  async stop(): Promise<void> {
    await this.service.stop();
  }

  /** Leaves nothing of one test for the next: no kernel, sweep, file, layout or theme. */
  async reset(): Promise<void> {
    for (const { id } of await this.ask<{ id: string }[]>('GET', 'api/sessions')) {
      await this.ask('DELETE', `api/sessions/${id}`);
    }
    for (const { name, state } of await this.ask<SweepView[]>('GET', SWEEPS)) {
      if (state === 'running' || state === 'paused') {
        await this.ask('POST', `${SWEEPS}/${name}/cancel`, {});
      }
      // It is refused until the last of its trials has gone.
      await expect(() => this.ask('DELETE', `${SWEEPS}/${name}`)).toPass(OFTEN);
    }
    this._clear();
  }

  async ask<T>(method: string, route: string, body?: object): Promise<T> {
    const headers = { Authorization: `token ${this.token}` };
    const response = await fetch(this.url + route, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    expect(response.ok, `${method} ${route}: ${text}`).toBe(true);
    return JSON.parse(text || 'null') as T;
  }

  private _clear(): void {
    for (const folder of [this.root, this._folder('config/lab')]) {
      readdirSync(folder).forEach(name => rmSync(path.join(folder, name), { recursive: true }));
    }
    this.setSettings('apputils-extension/notification', { fetchNews: 'false' });
  }

  private _folder(name: string): string {
    const folder = path.join(this._scratch, name);
    mkdirSync(folder, { recursive: true });
    return folder;
  }
}
