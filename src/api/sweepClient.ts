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

const RANK_TIMEOUT_MS = 600_000;

export interface ILogPart {
  bytes: Uint8Array;
  /** Of the whole log. */
  size: number;
}

/** What to rank by for a moment. With no metric it is the sweep's own; with no goal, a guess. */
export interface IChosenGoal {
  metric?: string | null;
  goal?: SweepView['goal'];
}

/** A ranking to store with the sweep. What is left out stays as it is. */
export interface IRankChange {
  maximize?: string;
  minimize?: string;
  rank_by?: SweepView['rank_by'];
  average_over?: string[];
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

  ranking({ metric, goal }: IChosenGoal): Promise<Leaderboard> {
    return this._follow('/ranking', metric ? { metric, goal: goal ?? 'guess' } : {});
  }

  /** With no `configs`, the first on the leaderboard of those that have begun. */
  curves(
    metric: string,
    configs: number[],
    seeds: boolean,
    by: IChosenGoal = {},
    averageOver: string[] = [],
  ): Promise<Curves> {
    return this._follow('/curves', {
      metric,
      configs: configs.join(),
      seeds: seeds ? '1' : '0',
      ...(by.metric && { by: by.metric, goal: by.goal ?? 'guess' }),
      ...(averageOver.length > 0 && { average_over: averageOver.join() }),
    });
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

  async export(
    table: 'trials' | 'summary',
    format: 'csv' | 'json',
    by: IChosenGoal = {},
  ): Promise<Blob> {
    const query = { table, format, metric: by.metric ?? '', goal: by.goal ?? '' };
    return (await this._send(`/export?${new URLSearchParams(query)}`)).blob();
  }

  /** It may read the curves of every trial, so it waits longer than other requests. */
  async rank(change: IRankChange): Promise<void> {
    const signal = AbortSignal.timeout(RANK_TIMEOUT_MS);
    await this._send('/rank', { method: 'POST', body: JSON.stringify(change), signal });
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
