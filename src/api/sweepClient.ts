import { type Change, changed } from './changes';
import type { SweepAction } from './client';
import type { IResumption } from './resumption';
import { jsonOf, send, type Transport } from './transport';
import type {
  Curves,
  Leaderboard,
  Matrix,
  SweepView,
  Timeline,
  TrialDetail,
  TrialView,
} from './types';

export interface ILogPart {
  bytes: Uint8Array;
  /** Of the whole log. */
  size: number;
}

/** The routes of one sweep. Every failure is a `Refused` whose message can be shown as it is. */
export class SweepClient {
  constructor(
    readonly name: string,
    private readonly _transport: Transport,
    /** The address at which the browser itself can download a path of the API. */
    private readonly _link: (path: string) => string,
  ) {}

  readonly status = (): Promise<SweepView> => this._json('/status');
  readonly matrix = (): Promise<Matrix> => this._follow('/matrix');
  readonly timeline = (): Promise<Timeline> => this._follow('/timeline');
  readonly trials = (): Promise<TrialView[]> => this._follow('/trials');

  ranking(metric: string, goal: NonNullable<SweepView['goal']>): Promise<Leaderboard> {
    return this._follow('/ranking', { metric, goal });
  }

  /** With no `configs`, the best of those that have begun. */
  curves(metric: string, configs: number[], seeds: boolean): Promise<Curves> {
    const query = { metric, configs: configs.join(), seeds: seeds ? '1' : '0' };
    return this._follow('/curves', query);
  }

  trial(id: string): Promise<TrialDetail> {
    return this._follow(trialPath(id), {}, 'trial');
  }

  async log(id: string, offset: number): Promise<ILogPart> {
    const response = await this._send(`${trialPath(id)}/logs?offset=${offset}`);
    const size = Number(response.headers.get('X-Gpufarm-Size'));
    return { bytes: new Uint8Array(await response.arrayBuffer()), size };
  }

  logLink(id: string): string {
    return this._link(this._path(`${trialPath(id)}/logs`));
  }

  outputLink(id: string, file: string): string {
    const path = file.split('/').map(encodeURIComponent).join('/');
    return this._link(this._path(`${trialPath(id)}/outputs/${path}`));
  }

  async export(table: 'trials' | 'summary', format: 'csv' | 'json', metric = ''): Promise<Blob> {
    return (await this._send(`/export?${new URLSearchParams({ table, format, metric })}`)).blob();
  }

  async act(action: SweepAction, change: IResumption = {}): Promise<void> {
    await this._send(`/${action}`, { method: 'POST', body: JSON.stringify(change) });
  }

  /** Each count is the new total. */
  async extend(totals: { seeds: number } | { samples: number }): Promise<void> {
    await this._send('/extend', { method: 'POST', body: JSON.stringify(totals) });
  }

  async delete(): Promise<void> {
    await this._send('', { method: 'DELETE' });
  }

  private _path(rest: string): string {
    return `sweeps/${encodeURIComponent(this.name)}${rest}`;
  }

  /** Asks only for what has changed since the last answer of this `kind`. */
  private async _follow<T>(route: string, query = {}, kind = route): Promise<T> {
    const last = this._last.get(kind);
    const search = new URLSearchParams({ ...query, since: last?.tag ?? '' });
    const { tag, change } = await this._json<{ tag: string; change: Change }>(`${route}?${search}`);
    const value = changed(last?.value, change);
    this._last.set(kind, { tag, value });
    return value as T;
  }

  private async _json<T>(rest: string): Promise<T> {
    return jsonOf(await this._send(rest));
  }

  private _send(rest: string, init?: RequestInit): Promise<Response> {
    return send(this._transport, this._path(rest), init);
  }

  private readonly _last = new Map<string, { tag: string; value: unknown }>();
}

function trialPath(id: string): string {
  return `/trials/${encodeURIComponent(id)}`;
}
