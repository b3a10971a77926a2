import type { Matrix, Rank } from '../../../api/types';
import { tick } from '../curves/ticks';
import { shortener } from '../grid/names';
import { asNumber, brief, compareKeys } from '../values';

/** An axis with more values than this is cut into `BINS` ranges. */
const [MOST_VALUES, BINS] = [24, 10];
/** The ranges of a search are widened until this part of the cells has a result. */
const FILLED = 0.85;
const MOST_CHARACTERS = 18;
const ABSENT = '–';

type ConfigValues = Pick<Matrix, 'parameters' | 'values'>;

export interface IHeatOptions {
  x: string;
  /** Empty for one row. */
  y: string;
  merge: 'best' | 'mean';
  /** The configurations were drawn by a search, and don't lie on a grid. */
  drawn?: boolean;
}

export interface IHeatCell {
  value: number;
  /** The first of the configurations in this cell, which on a ranked leaderboard is their best. */
  first: Rank;
  size: number;
  /** None of those behind `value` lacks a result. */
  whole: boolean;
}

export interface IHeat {
  columns: string[];
  rows: string[];
  cells: (IHeatCell | null)[][];
  /** Some cell holds more than one configuration. */
  merges: boolean;
  /** The values of the cells, ascending, each once. */
  levels: number[];
}

interface IBins {
  labels: string[];
  /** Of each of the axis's texts. */
  places: Map<string, number>;
}

/** The number with the fewest digits that is above `low`, and at most `high`. */
function roundest(low: number, high: number): number {
  const top = Math.ceil(Math.log10(Math.max(Math.abs(low), Math.abs(high))));
  for (let power = top; power > top - 15; power--) {
    for (const step of [10 ** power, 5 * 10 ** (power - 1)]) {
      const found = Number((Math.floor(high / step + 1e-9) * step).toPrecision(14));
      if (found > low && found <= high) {
        return found;
      }
    }
  }
  return high;
}

/** The values that one parameter has, which can be cut into ranges with about as many in each. */
class Axis {
  readonly sorted: string[];
  readonly isNumeric: boolean;

  constructor(readonly texts: string[]) {
    const key = (text: string) => asNumber(text) ?? text;
    this.sorted = [...new Set(texts)].sort((a, b) => compareKeys(key(a), key(b)));
    this.isNumeric = this.sorted.every(text => asNumber(text) !== null);
  }

  cut(count: number): IBins {
    const { sorted } = this;
    if (this.isNumeric && count < sorted.length) {
      return this._ranges(count);
    }
    const step = Math.ceil(sorted.length / count) || 1;
    const words = sorted.map(brief);
    const shorten = shortener(words, MOST_CHARACTERS);
    const word = (place: number) => shorten(words[Math.min(place, words.length - 1)] ?? '');
    const labels = Array.from({ length: Math.ceil(sorted.length / step) }, (_, bin) =>
      step === 1 ? word(bin) : `${word(bin * step)}\n… ${word((bin + 1) * step - 1)}`,
    );
    return { labels, places: new Map(sorted.map((text, at) => [text, Math.floor(at / step)])) };
  }

  private _ranges(count: number): IBins {
    const numbers = this.sorted.map(Number);
    const size = numbers.length / count;
    const slack = Math.floor(size / 4);
    const edges = Array.from({ length: count - 1 }, (_, index) => {
      const at = Math.round((index + 1) * size);
      return roundest(numbers[at - 1 - slack] ?? 0, numbers[at + slack] ?? 0);
    });
    const words = edges.map(tick);
    const between = words.slice(1).map((word, index) => `${words[index]} – ${word}`);
    const place = (text: string) => edges.filter(edge => Number(text) >= edge).length;
    return {
      labels: [`< ${words[0]}`, ...between, `≥ ${words.at(-1)}`],
      places: new Map(this.sorted.map(text => [text, place(text)])),
    };
  }
}

/** Lays out `ranks`, in the server's order, over two parameters. */
export function heat(names: ConfigValues, all: Rank[], options: IHeatOptions): IHeat {
  const { x, y, merge, drawn } = options;
  const ranks = drawn ? all.filter(rank => rank.mean !== null) : all;
  const [across, down] = [x, y].map(name => {
    const index = names.parameters.indexOf(name);
    const text = ({ config }: Rank) => (index < 0 ? '' : (names.values[config]?.[index] ?? ABSENT));
    const axis = new Axis(ranks.map(text));
    return { axis, count: axis.sorted.length > MOST_VALUES ? BINS : axis.sorted.length };
  }) as [{ axis: Axis; count: number }, { axis: Axis; count: number }];
  for (;;) {
    const [columns, rows] = [across.axis.cut(across.count), down.axis.cut(down.count)];
    const groups = rows.labels.map(() => columns.labels.map((): Rank[] => []));
    ranks.forEach((rank, index) => {
      const row = groups[rows.places.get(down.axis.texts[index] ?? '') ?? -1];
      row?.[columns.places.get(across.axis.texts[index] ?? '') ?? -1]?.push(rank);
    });
    const flat = groups.flat();
    const [finest] = [across, down]
      .filter(({ axis, count }) => axis.isNumeric && count > 2)
      .sort((a, b) => b.count - a.count);
    if (drawn && finest && flat.filter(group => group.length).length < FILLED * flat.length) {
      finest.count--;
      continue;
    }
    const cells = groups.map(row => row.map(group => cellOf(group, merge)));
    const values = cells.flat().flatMap(each => (each ? [each.value] : []));
    return {
      columns: columns.labels,
      rows: rows.labels,
      cells,
      merges: flat.some(group => group.length > 1),
      levels: [...new Set(values)].sort((a, b) => a - b),
    };
  }
}

function cellOf(group: Rank[], merge: IHeatOptions['merge']): IHeatCell | null {
  const known = group.filter(rank => rank.mean !== null);
  const used = merge === 'best' ? known.slice(0, 1) : known;
  const value = used.reduce((sum, rank) => sum + (rank.mean ?? 0) / used.length, 0);
  const whole = (merge === 'best' ? used : group).every(rank => rank.whole);
  return known[0] ? { value, first: known[0], size: known.length, whole } : null;
}

/** From 0 to 1, by the order of the values. The darkest is the best, or with no goal the highest. */
export function shadeOf({ levels }: IHeat, value: number, goal: string | null): number {
  const at = levels.indexOf(value);
  return ((goal === 'minimize' ? levels.length - 1 - at : at) + 0.001) / (levels.length - 0.999);
}
