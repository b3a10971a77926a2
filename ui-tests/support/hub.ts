import { readFileSync } from 'node:fs';
import path from 'node:path';

import { expect, type Page } from '@playwright/test';

import { Lab } from './lab';
import { OFTEN, Service } from './process';
import type { JupyterServer } from './server';

/** Specs share a hub, so each has users of its own: hub.spec.ts has ada, grace and the guest. */
const MEMBERS = ['ada', 'grace', 'days', 'form', 'notebook', 'view'] as const;

/** The guest lacks the gateway's scope. */
export type User = (typeof MEMBERS)[number] | 'guest';

/** What `make hub` starts: a real JupyterHub, with a real Dask Gateway as its service. */
export class Hub {
  url = '';
  readonly service: Service;

  constructor(
    readonly folder: string,
    volume: string,
  ) {
    const options = ['--json', '--workers=2', `--dir=${folder}`, `--shared=${volume}`];
    this.service = new Service(['tests.standins.hub', ...options, '--members', ...MEMBERS]);
  }

  async ready(): Promise<void> {
    const line = await this.service.until(() => /^\{.*\n/m.exec(this.service.stdout)?.[0]);
    const { url, password } = JSON.parse(line) as { url: string; password: string };
    this.url = url;
    this._password = password;
  }

  async submitLogin(page: Page, user: User, password = this._password): Promise<void> {
    await page.goto(this.url);
    await page.getByLabel('Username').fill(user);
    await page.getByLabel('Password').fill(password);
    await page.getByRole('button', { name: 'Sign in' }).click();
  }

  /** Signs in on the hub's own page, and waits until the hub has passed on to the user's server. */
  async logIn(page: Page, user: User): Promise<Lab> {
    const url = `${this.url}/user/${user}/`;
    try {
      await this._startServer(user);
      await this.submitLogin(page, user);
      await page.waitForURL(`${url}lab**`, { waitUntil: 'commit' });
    } catch (cause) {
      const log = readFileSync(path.join(this.folder, 'hub.log'), 'utf8').slice(-3000);
      throw new Error(`${user} got no further than ${page.url()}. The hub's log ends:\n${log}`, {
        cause,
      });
    }
    const root = path.join(this.folder, 'home', user);
    return new Lab(page, { url, root, token: '' } as unknown as JupyterServer);
  }

  /** A request with a token that has all of the user's rights, and no others. */
  async ask(user: User, route: string, method = 'GET'): Promise<Response> {
    const scheme = route.startsWith('/services/dask-gateway/') ? 'jupyterhub' : 'token';
    const headers = { Authorization: `${scheme} ${await this._token(user)}` };
    return fetch(`${this.url}${route}`, { method, headers, redirect: 'manual' });
  }

  async read<T>(user: User, route: string): Promise<T> {
    const response = await this.ask(user, route);
    expect(response.status, `${user} reads ${route}`).toBe(200);
    return (await response.json()) as T;
  }

  /** The clusters that the gateway shows this user. */
  async clusters(user: User): Promise<string[]> {
    const route = '/services/dask-gateway/api/v1/clusters/?status=pending,running,stopping';
    return Object.keys(await this.read<object>(user, route));
  }

  /** What a culler goes by, in milliseconds since 1970. */
  async lastActivity(user: User): Promise<number> {
    type Model = { servers: { '': { last_activity: string } } };
    const { servers } = await this.read<Model>(user, `/hub/api/users/${user}`);
    return Date.parse(servers[''].last_activity);
  }

  /** Signing in would start it too, but after a failure the hub's progress page just stays. */
  private async _startServer(user: User): Promise<void> {
    const route = `/hub/api/users/${user}`;
    const running = async () => (await this.read<{ server: string | null }>(user, route)).server;
    if (!(await running())) {
      const response = await this.ask(user, `${route}/server`, 'POST');
      expect(response.ok, await response.text()).toBe(true);
      await expect.poll(running, OFTEN).toBeTruthy();
    }
  }

  private async _token(user: User): Promise<string> {
    if (this._tokens[user] === undefined) {
      const response = await fetch(`${this.url}/hub/api/users/${user}/tokens`, {
        method: 'POST',
        body: JSON.stringify({ auth: { username: user, password: this._password } }),
      });
      expect(response.status, `a token for ${user}`).toBe(201);
      this._tokens[user] = ((await response.json()) as { token: string }).token;
    }
    return this._tokens[user];
  }

  private _password = '';
  private readonly _tokens: Partial<Record<User, string>> = {};
}
