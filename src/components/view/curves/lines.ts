export type Point = [x: number, y: number | null];

/** One coloured line of a chart. A null is a gap. */
export interface ILine {
  label: string;
  /** Which of the colours `--gf-series-<slot>` it has. */
  slot: number;
  points: Point[];
  band?: { low: Point[]; high: Point[] };
  /** Drawn thin, behind it. */
  others?: Point[][];
}

export interface IScales {
  logX?: boolean;
  logY?: boolean;
}

function everyPath({ points, band, others = [] }: ILine): Point[][] {
  return [points, ...(band ? [band.low, band.high] : []), ...others];
}

/** Without what a log axis has no place for. `dropped` says whether there was any. */
export function drawable(
  lines: ILine[],
  { logX, logY }: IScales,
): { lines: ILine[]; dropped: boolean } {
  let dropped = false;
  const cut = (path: Point[]) =>
    path.flatMap(([x, y]): Point[] => {
      const [badX, badY] = [logX && x <= 0, logY && y !== null && y <= 0];
      dropped ||= Boolean(badX || badY);
      return badX ? [] : [[x, badY ? null : y]];
    });
  const kept = lines.map(({ points, band, others, ...line }) => ({
    ...line,
    points: cut(points),
    band: band && { low: cut(band.low), high: cut(band.high) },
    others: others?.map(cut),
  }));
  return { lines: kept, dropped };
}

/** Every step of every path, with the least and the most that is drawn there. */
export function envelope(lines: ILine[]): [number[], (number | null)[], (number | null)[]] {
  const found = new Map<number, [number, number] | undefined>();
  for (const path of lines.flatMap(everyPath)) {
    for (const [x, y] of path) {
      const ends = found.get(x);
      found.set(x, y === null ? ends : [Math.min(y, ends?.[0] ?? y), Math.max(y, ends?.[1] ?? y)]);
    }
  }
  const steps = [...found.keys()].sort((a, b) => a - b);
  const side = (end: 0 | 1) => steps.map(x => found.get(x)?.[end] ?? null);
  return [steps, side(0), side(1)];
}

export function hasPoints(lines: ILine[]): boolean {
  return lines.flatMap(everyPath).some(path => path.some(([, y]) => y !== null));
}

/** The point of a path nearest to `x`, if the path reaches that far. */
export function nearest(path: Point[], x: number): Point | undefined {
  if (x < (path[0]?.[0] ?? Infinity) || x > (path.at(-1)?.[0] ?? -Infinity)) {
    return undefined;
  }
  return path.reduce((a, b) => (Math.abs(b[0] - x) < Math.abs(a[0] - x) ? b : a));
}

/** The unbroken stretches of a path. */
export function stretches(path: Point[]): [number, number][][] {
  const found: [number, number][][] = [[]];
  for (const [x, y] of path) {
    if (y === null) {
      found.push([]);
    } else {
      found.at(-1)?.push([x, y]);
    }
  }
  return found.filter(stretch => stretch.length > 0);
}

/** The outlines of a line's band, one for each unbroken stretch. */
export function bandShapes({ band }: ILine): [number, number][][] {
  // The high edge is cut where the low one is, so that their stretches pair up.
  const high = band?.high.map(([x, y], at): Point => [x, band.low[at]?.[1] === null ? null : y]);
  const lows = stretches(band?.low ?? []);
  return stretches(high ?? []).map((edge, index) => [...edge, ...(lows[index] ?? []).reverse()]);
}

export const SLOTS = 10;

/** Gives each of `configs` a colour. One that had a colour keeps it, however the ranks change. */
export function assignSlots(before: Map<number, number>, configs: number[]): Map<number, number> {
  if (configs.length === before.size && configs.every(config => before.has(config))) {
    return before;
  }
  const slots = new Map([...before].filter(([config]) => configs.includes(config)));
  for (const config of configs.filter(each => !slots.has(each))) {
    const taken = new Set(slots.values());
    slots.set(config, [...Array(SLOTS).keys()].find(slot => !taken.has(slot)) ?? 0);
  }
  return slots;
}
