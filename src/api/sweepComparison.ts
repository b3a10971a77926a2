import { Store } from './store';
import type { IChosenGoal, SweepClient } from './sweepClient';
import { SweepModel } from './sweepModel';
import { jsonOf, send, type Transport } from './transport';
import type { Curves, Leaderboard, Matrix, SweepView } from './types';

export interface IComparisonState {
  /** In the order of the names. Null until each has answered, or if it is gone. */
  sweeps: (SweepView | null)[];
  gone: string[];
  problem: string | null;
  /** As in `ISweepState`, but null while nobody looks or the server is away. */
  revision: number | null;
  beat: number | null;
}

/** So many curves are drawn until the user chooses. */
const CURVES = 8;

/**
 * Follows several sweeps, and fetches their one leaderboard. In what it gives, `config` is a key
 * that stands for a sweep and a configuration together, which `locate` takes apart.
 */
export class Comparison extends Store<IComparisonState> {
  readonly names: string[];

  constructor(
    private readonly _clients: SweepClient[],
    private readonly _transport: Transport,
  ) {
    super({
      sweeps: _clients.map(() => null),
      gone: [],
      problem: null,
      revision: null,
      beat: null,
    });
    this.names = _clients.map(client => client.name);
    this._models = _clients.map(client => new SweepModel(client));
    this._models.forEach(model => model.subscribe(() => this._gather()));
  }

  setActive(active: boolean): void {
    this._models.forEach(model => model.setActive(active));
  }

  locate(key: number): { sweep: number; config: number } {
    return { sweep: key % this.names.length, config: Math.floor(key / this.names.length) };
  }

  readonly matrices = (): Promise<Matrix[]> =>
    Promise.all(this._clients.map(client => client.matrix()));

  async leaderboard(chosen: IChosenGoal): Promise<Leaderboard> {
    const board = await jsonOf<Leaderboard>(await this._ask(chosen));
    const ranks = board.ranks.map(rank => ({
      ...rank,
      config: this._key(this.names.indexOf(rank.sweep ?? ''), rank.config),
    }));
    return { ...board, ranks };
  }

  async export(chosen: IChosenGoal, format: 'csv' | 'json'): Promise<Blob> {
    return (await this._ask(chosen, format)).blob();
  }

  /** The first configuration of each sweep on `board`, and then the first of the others. */
  leading({ ranks }: Leaderboard): number[] {
    const firsts = this.names.flatMap(name => ranks.find(rank => rank.sweep === name) ?? []);
    const chosen = new Set([...new Set([...firsts, ...ranks.slice(0, CURVES)])].slice(0, CURVES));
    return ranks.filter(rank => chosen.has(rank)).map(rank => rank.config);
  }

  /** In the order of `keys`, averaged over `repeats` even in a sweep that itself is not. */
  async curves(
    metric: string,
    keys: number[],
    singles: boolean,
    repeats: string[],
  ): Promise<Curves['curves']> {
    const parts = this._clients.map(async (client, index) => {
      const own = keys.map(key => this.locate(key)).filter(({ sweep }) => sweep === index);
      const configs = own.map(({ config }) => config);
      const found = own.length ? await client.curves(metric, configs, singles, {}, repeats) : null;
      return (found?.curves ?? []).map(each => ({
        ...each,
        config: this._key(index, each.config),
      }));
    });
    const curves = (await Promise.all(parts)).flat();
    return curves.sort((a, b) => keys.indexOf(a.config) - keys.indexOf(b.config));
  }

  private _key(sweep: number, config: number): number {
    return config * this.names.length + sweep;
  }

  private _ask({ metric, goal }: IChosenGoal, format?: string): Promise<Response> {
    const query = new URLSearchParams([
      ...this.names.map(name => ['sweep', name]),
      ...Object.entries({ metric: metric ?? '', goal: goal ?? 'guess', ...(format && { format }) }),
    ]);
    return send(this._transport, `comparison?${query}`);
  }

  private _gather(): void {
    const states = this._models.map(model => model.get());
    const problem = states.find(state => state.problem)?.problem ?? null;
    const awake = problem === null && states.every(state => state.active && state.sweep);
    const total = (part: 'revision' | 'beat') =>
      awake ? states.reduce((sum, state) => sum + state[part], 0) : null;
    this.update({
      sweeps: states.map(state => state.sweep),
      gone: this.names.filter((_, index) => states[index]?.gone),
      problem,
      revision: total('revision'),
      beat: total('beat'),
    });
  }

  private readonly _models: SweepModel[];
}
