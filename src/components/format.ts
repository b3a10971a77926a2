import type { DeviceView, Usage } from '../api/types';
import { trans } from './i18n';

type Kind = DeviceView['kind'];

export const UNKNOWN = 'n/a';
const GIB = 1024 ** 3;

export function integer(value: number): string {
  return value.toLocaleString('en-US');
}

export function trialCount(n: number): string {
  return trans._n('%2 trial', '%2 trials', n, integer(n));
}

export function bytes(size: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), 4);
  const scaled = size / 1024 ** power;
  const unit = ['B', 'KiB', 'MiB', 'GiB', 'TiB'][power];
  return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${unit}`;
}

export function whole(value: number | null, unit: string): string {
  return value === null ? UNKNOWN : `${Math.round(value)}${unit}`;
}

export function memory(used: number | null, total: number | null): string {
  if (used === null) {
    return UNKNOWN;
  }
  if (total === null) {
    return used < GIB ? `${Math.round(used / 1024 ** 2)} MiB` : `${(used / GIB).toFixed(1)} GiB`;
  }
  return `${(used / GIB).toFixed(1)}/${Number((total / GIB).toFixed(1))} GiB`;
}

export function duration(seconds: number): string {
  if (seconds < 59.5) {
    return trans.__('%1 s', Math.max(1, Math.round(seconds)));
  }
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) {
    return trans.__('%1 min', minutes);
  }
  const hours = Math.round(minutes / 60);
  return hours < 48
    ? trans.__('%1 h %2 min', Math.floor(minutes / 60), minutes % 60)
    : trans.__('%1 d %2 h', Math.floor(hours / 24), hours % 24);
}

/** Two decimals, but never 0.00 for something that is more than nothing. */
function amount(value: number, prefix = ''): string {
  return value > 0 && value < 0.005 ? `<${prefix}0.01` : prefix + value.toFixed(2);
}

export function hours(value: number, kind: Kind): string {
  return kind === 'gpu'
    ? trans.__('%1 GPU-hours', amount(value))
    : trans.__('%1 slot-hours', amount(value));
}

export function money(value: number): string {
  return amount(value, '$');
}

export function spending({ held_hours, cost }: Usage, kind: Kind): string {
  return hours(held_hours, kind) + (cost === null ? '' : ` · ${money(cost)}`);
}

/** A result for reading: three or four significant digits, or `digits` if that is more. */
export function metric(value: number | null, digits = 0): string {
  if (value === null) {
    return UNKNOWN;
  }
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e6)) {
    return value.toExponential(Math.max(digits, 3) - 1);
  }
  const before = Math.floor(Math.log10(Math.round(size) || 1)) + 1;
  return value.toPrecision(Math.max(digits, 4, before));
}

export type Format = (value: number | null) => string;

/** The digits are chosen to tell so many values apart. In a long list, some are close by chance. */
export const TOLD_APART = 20;
const MOST_DIGITS = 12;
/** Values that differ by less than this part are equal but for the rounding of 32-bit numbers. */
const NOISE = 3e-7;

/** Gives a format with the digits that the differences within each list need. */
export function figures(...lists: (number | null)[][]): Format {
  const digits = Math.max(0, ...lists.map(digitsFor));
  return value => metric(value, digits);
}

function digitsFor(values: (number | null)[]): number {
  const distinct = [...new Set(values)].filter(value => value !== null);
  const sorted = distinct.slice(0, TOLD_APART).sort((a, b) => a - b);
  const pairs = sorted.slice(1).map((value, index) => {
    const lower = sorted[index] ?? 0;
    return { gap: value - lower, size: Math.max(Math.abs(value), Math.abs(lower)) };
  });
  const clear = pairs.filter(({ gap, size }) => gap > NOISE * size);
  const power = (value: number) => Math.floor(Math.log10(value));
  const needed = (clear.length ? clear : pairs).map(
    ({ gap, size }) => power(size) - power(1.001 * gap) + 1,
  );
  return Math.max(0, ...needed.filter(digits => digits <= MOST_DIGITS));
}
