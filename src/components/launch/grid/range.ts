import { Refused } from '../../../api/refusal';
import { trans } from '../../i18n';

export interface IRange {
  first: string;
  last: string;
  count: string;
  log: boolean;
  whole: boolean;
  /** Any value between the ends, for a search to draw from. It has no count. */
  continuous?: boolean;
}

const MOST_VALUES = 1000;

/** A range, given by its real ends, in the value grammar. */
export function spellRange(range: IRange): string {
  const [first, last, count] = [number(range.first), number(range.last), number(range.count)];
  if (!Number.isFinite(first) || !Number.isFinite(last) || first === last) {
    throw new Refused(trans.__('Give two different numbers.'));
  }
  if (!range.continuous && (!Number.isInteger(count) || count < 2 || count > MOST_VALUES)) {
    throw new Refused(trans.__('Give a count from 2 to %1.', MOST_VALUES));
  }
  if (range.log && (first <= 0 || last <= 0)) {
    throw new Refused(trans.__('A log range needs both ends above 0.'));
  }
  if (range.continuous) {
    if (range.whole && !(Number.isInteger(first) && Number.isInteger(last))) {
      throw new Refused(trans.__('Give whole numbers as the ends.'));
    }
    const ends = [Math.min(first, last), Math.max(first, last), ...(range.whole ? [1] : [])];
    return `${range.log ? 'loguniform' : 'uniform'}(${ends.join(', ')})`;
  }
  const [low, high] = range.log ? [Math.log10(first), Math.log10(last)] : [first, last];
  // logspace takes exponents, and those of 3e-4 or 32 could not be read. Such values are listed.
  if (!range.whole && (!range.log || (Number.isInteger(low) && Number.isInteger(high)))) {
    return `${range.log ? 'logspace' : 'linspace'}(${low}, ${high}, ${count})`;
  }
  const steps = Array.from({ length: count }, (_, i) => low + (i * (high - low)) / (count - 1));
  const values = steps.map(step => (range.log ? 10 ** step : step));
  if (range.whole) {
    return [...new Set(values.map(Math.round))].join(', ');
  }
  return [first, ...shortest(values).slice(1, -1), last].join(', ');
}

function number(text: string): number {
  return text.trim() ? Number(text) : NaN;
}

/** With as few digits, from three, as keep them apart. */
function shortest(values: number[]): number[] {
  for (let digits = 3; digits < 16; digits++) {
    const rounded = values.map(value => Number(value.toPrecision(digits)));
    if (new Set(rounded).size === values.length) {
      return rounded;
    }
  }
  return values;
}
