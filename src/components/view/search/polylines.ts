import type { Coordinate, Rank } from '../../../api/types';
import { type Format, metric } from '../../format';
import type { ConfigNames } from '../grid/configs';
import type { Goal } from '../place';
import { asNumber, brief } from '../values';

/** One configuration across the axes. The last is the metric's. */
export interface IPolyline {
  rank: Rank;
  /** Its row on the leaderboard. */
  place: number;
  /** On each axis, from 0 at the foot to 1. */
  at: (number | null)[];
}

/** The part of an axis that is kept, in percent. */
export type Limits = readonly [low: number, high: number];
export const UNLIMITED: Limits = [0, 100];

/**
 * The axis of the means. It goes by rank, so that one diverged run cannot squeeze the others.
 * The best is at the top, or with no goal the highest.
 */
export function metricAxis(
  ranks: Rank[],
  name: string,
  goal: Goal | null,
  figure: Format = metric,
): Coordinate {
  const sign = goal === 'minimize' ? -1 : 1;
  const levels = [...new Set(ranks.map(rank => rank.mean).filter(mean => mean !== null))];
  levels.sort((a, b) => sign * (a - b));
  const last = levels.length - 1;
  const placeOf = new Map(levels.map((mean, index) => [mean, last ? index / last : 1]));
  const places: Coordinate['places'] = [];
  ranks.forEach(({ config, mean }) => (places[config] = placeOf.get(mean ?? NaN) ?? null));
  const marked = new Set([0, 0.25, 0.5, 0.75, 1].map(part => levels[Math.round(part * last)]));
  const ticks = [...marked].filter(mean => mean !== undefined);
  return {
    name,
    places,
    continuous: true,
    ticks: ticks.map(mean => [placeOf.get(mean) ?? 0, figure(mean)]),
  };
}

export function polylines(axes: Coordinate[], ranks: Rank[]): IPolyline[] {
  return ranks.map((rank, place) => ({
    rank,
    place,
    at: axes.map(({ places }) => places[rank.config] ?? null),
  }));
}

export function isWithin({ at }: IPolyline, limits: Limits[]): boolean {
  return limits.every(([low, high], axis) => {
    const place = at[axis] ?? null;
    const percent = place === null ? NaN : Number((100 * place).toFixed(6));
    return (low === 0 && high === 100) || (percent >= low && percent <= high);
  });
}

/** An SVG path in which the axes are 1 apart and 1 high. It skips an axis with no value. */
export function pathOf({ at }: IPolyline): string {
  const points = at.flatMap((y, x) => (y === null ? [] : [`${x},${(1 - y).toFixed(3)}`]));
  return points.length ? `M${points.join(' ')}h0` : '';
}

/** The line that passes closest above or below a point, if one is within `reach`. */
export function closest(lines: IPolyline[], x: number, y: number, reach: number): IPolyline | null {
  let [found, least] = [null as IPolyline | null, reach];
  for (const line of lines) {
    const [left = null, right = null] = [line.at[Math.floor(x)], line.at[Math.ceil(x)]];
    const gap =
      left === null || right === null ? NaN : Math.abs(left + (right - left) * (x % 1) - y);
    if (gap < least) {
      [found, least] = [line, gap];
    }
  }
  return found;
}

/** What a line's value on an axis is called. */
export function textOf(
  names: ConfigNames,
  axes: Coordinate[],
  line: IPolyline,
  axis: number,
  figure: Format = metric,
): string {
  if (axis === axes.length - 1) {
    return figure(line.rank.mean);
  }
  const { name = '', ticks = [] } = axes[axis] ?? {};
  // Parameters that go in pairs share an axis. One that has had only one value has no column.
  const texts = name
    .split(',')
    .map(each => names.values[line.rank.config]?.[names.parameters.indexOf(each)]);
  const tick = () => ticks.find(([place]) => Math.abs(place - (line.at[axis] ?? NaN)) < 1e-3)?.[1];
  return (
    texts
      .filter(text => typeof text === 'string')
      .map(brief)
      .join(',') ||
    (tick() ?? '')
  );
}

/** The values that these lines have on an axis: the two ends of numbers, or each of the others. */
export function extent(lines: IPolyline[], axis: number, text: (line: IPolyline) => string) {
  const sorted = lines.filter(({ at }) => at[axis] !== null);
  sorted.sort((a, b) => (a.at[axis] ?? 0) - (b.at[axis] ?? 0));
  const texts = [...new Set(sorted.map(text))];
  const numbers = texts.length > 2 && texts.every(each => asNumber(each) !== null);
  return numbers ? `${texts[0]} … ${texts.at(-1)}` : texts.join(', ');
}

/** The first line that a limit keeps, seen from its end of the axis. */
export function firstWithin(
  lines: IPolyline[],
  axis: number,
  percent: number,
  end: 'low' | 'high',
): IPolyline | null {
  let [found, least] = [null as IPolyline | null, Infinity];
  for (const line of lines) {
    const inside = (end === 'low' ? 1 : -1) * (100 * (line.at[axis] ?? NaN) - percent);
    if (inside > -1e-6 && inside < least) {
      [found, least] = [line, inside];
    }
  }
  return found;
}
