import { Store } from '../../api/store';

export const PANES = [
  'leaderboard',
  'search',
  'curves',
  'heatmap',
  'matrix',
  'timeline',
  'trials',
] as const;
export type Pane = (typeof PANES)[number];
export type Goal = 'maximize' | 'minimize';

export interface IPlace {
  pane: Pane;
  /** The open trial: its id, or `<configuration>-<seed's position>`. */
  trial: string | null;
  /** What the user chose to rank by. Null is the sweep's own. */
  metric: string | null;
  /** Null leaves it to the server, which guesses unless the metric is the sweep's own. */
  goal: Goal | null;
}

/** What the user chose to rank by, unless the trials have no such metric. */
export function chosenIn(place: IPlace, metrics: string[]): Pick<IPlace, 'metric' | 'goal'> {
  const { metric, goal } = place;
  return metric !== null && metrics.includes(metric)
    ? { metric, goal }
    : { metric: null, goal: null };
}

/** Where the user is in the view of a sweep. It is plain data, so that a reload can restore it. */
export class Place extends Store<IPlace> {
  constructor() {
    super({ pane: 'leaderboard', trial: null, metric: null, goal: null });
  }

  readonly go = (change: Partial<IPlace>): void => this.update(change);

  /** Takes what is valid of a command's arguments. */
  restore({ pane, trial, metric, goal }: Record<string, unknown>): void {
    const known = PANES.find(each => each === pane);
    this.update({
      ...(known && { pane: known }),
      ...(typeof trial === 'string' && trial && { trial }),
      ...(typeof metric === 'string' && { metric }),
      ...((goal === 'maximize' || goal === 'minimize') && { goal }),
    });
  }
}
