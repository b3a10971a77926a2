const collator = new Intl.Collator('en', { numeric: true });
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const FLOATS: Record<string, number> = { inf: Infinity, '-inf': -Infinity };

export function asNumber(text: string): number | null {
  return NUMBER.test(text) ? Number(text) : null;
}

/** Rounds the long fractions that a log range or a random search gives, in a value or a label. */
export function brief(text: string): string {
  return text.replace(/(?<=^|=)-?\d+\.\d{10,}(e[-+]?\d+)?(?= |$)/g, long => {
    const value = Number(Number(long).toPrecision(4));
    return Math.abs(value) < 1e-3 ? value.toExponential() : String(value);
  });
}

/** A value of a parameter or a metric, which the server tags where JSON lacks its type. */
export function valueText(value: unknown): string {
  if (value === null || typeof value === 'boolean') {
    return value === null ? 'None' : value ? 'True' : 'False';
  }
  if (typeof value === 'string' || typeof value === 'number') {
    return String(value);
  }
  if (Array.isArray(value)) {
    return `[${value.map(valueText).join(', ')}]`;
  }
  if (typeof value !== 'object') {
    return '';
  }
  const { $dict, $float, $object, $tuple } = value as Record<string, unknown>;
  if (Array.isArray($tuple)) {
    return `(${$tuple.map(valueText).join(', ')}${$tuple.length === 1 ? ',' : ''})`;
  }
  const entries = ($dict as [unknown, unknown][] | undefined) ?? Object.entries(value);
  const pairs = () => entries.map(([key, item]) => `${valueText(key)}: ${valueText(item)}`);
  return valueText($float ?? $object ?? `{${pairs().join(', ')}}`);
}

/** What a value sorts and filters by. A NaN or an absent value is null. */
export type Key = number | string | null;

export function valueKey(value: unknown): Key {
  if (typeof value === 'number') {
    return value;
  }
  const float = (value as { $float?: string } | null | undefined)?.$float;
  if (float !== undefined) {
    return FLOATS[float] ?? null;
  }
  return value === undefined ? null : valueText(value);
}

/** Numbers come before text, and "run2" before "run10". */
export function compareKeys(a: number | string, b: number | string): number {
  if (a === b) {
    return 0;
  }
  if (typeof a === 'string' && typeof b === 'string') {
    return collator.compare(a, b);
  }
  return typeof a === 'string' ? 1 : typeof b === 'string' ? -1 : a - b;
}
