import { jsonOf, send, type Transport } from '../../api/transport';
import type { CodePlace, Draft, Mended, MendRequest, Pruned, SweepView } from '../../api/types';

/** For what ships or deletes many files. */
const LONG_TIMEOUT_MS = 660_000;

/** A parameter that a sweep can get more values of. */
export interface IAxis {
  /** Such as "lr", or "a,b" for parameters that go together. */
  name: string;
  /** Those that it has, as text. */
  values: string;
  /** 0 if it is not swept. */
  count: number;
}

/** The routes that mend, extend, prune and delete one sweep. Every failure is a `Refused`. */
export class FollowUpClient {
  constructor(
    readonly name: string,
    private readonly _transport: Transport,
  ) {}

  status(): Promise<SweepView> {
    return this._json(this._path('/status'));
  }

  locate(): Promise<CodePlace> {
    return this._post('mend', { op: 'locate', sweep: this.name });
  }

  mend(request: Partial<MendRequest>): Promise<Mended> {
    return this._post('mend', { ...request, sweep: this.name });
  }

  prune(keep: number, dryRun: boolean): Promise<Pruned> {
    return this._post(this._path('/prune'), { keep, dry_run: dryRun });
  }

  async delete(): Promise<void> {
    await send(this._transport, this._path(''), { method: 'DELETE' });
  }

  /** The swept parameters, and then the others that the code takes. */
  async axes(): Promise<IAxis[]> {
    const [{ grid }, { form, signature }] = await Promise.all([
      this._json<{ grid: object[][] }>(this._path('/grid')),
      this._json<Draft>(this._path('/draft')),
    ]);
    const texts = new Map(Object.entries(form.grid));
    const names = grid.map(rows => [...new Set(rows.flatMap(row => Object.keys(row)))]);
    const swept = grid.map((rows, index) => {
      const name = names[index]?.join() ?? '';
      return { name, values: texts.get(name) ?? '', count: rows.length };
    });
    const others = signature.parameters
      .filter(({ name }) => name !== 'seed' && !names.flat().includes(name))
      .map(({ name }) => ({ name, values: '', count: 0 }));
    return [...swept, ...others].filter(({ name }) => name);
  }

  private _path(rest: string): string {
    return `sweeps/${encodeURIComponent(this.name)}${rest}`;
  }

  private _post<T>(path: string, body: object): Promise<T> {
    const signal = AbortSignal.timeout(LONG_TIMEOUT_MS);
    return this._json(path, { method: 'POST', body: JSON.stringify(body), signal });
  }

  private async _json<T>(path: string, init?: RequestInit): Promise<T> {
    return jsonOf(await send(this._transport, path, init));
  }
}
