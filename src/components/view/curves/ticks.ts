export function tick(value: number | null): string {
  const size = Math.abs(value ?? 0);
  if (value === null) {
    return '';
  }
  return size !== 0 && (size < 1e-3 || size >= 1e6)
    ? Number(value.toPrecision(12)).toExponential()
    : String(Number(value.toPrecision(12)));
}

/** Round values from `low` to `high`, with at most `most` steps between them. */
export function linearTicks(low: number, high: number, most = 6): number[] {
  if (!(high > low)) {
    return low === high ? [low] : [];
  }
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * ([1, 2, 5].find(each => (high - low) / (each * power) <= most) ?? 10);
  return [...Array(most + 2).keys()]
    .map(index => step * (Math.floor(low / step) + index))
    .filter(value => value >= low && value <= high);
}

/** Round values for a log axis. uPlot's start at the axis's end, which after a zoom is not round. */
export function logTicks(low: number, high: number): number[] {
  const decades = Math.log10(high / low);
  if (!(decades > 0 && Number.isFinite(decades))) {
    return [];
  }
  if (decades < 0.7) {
    return linearTicks(low, high);
  }
  const stride = Math.ceil(decades / 8);
  const powers = [...Array(Math.ceil(decades / stride) + 2).keys()].map(
    index => 10 ** (Math.floor(Math.log10(low)) + index * stride),
  );
  const found = powers.flatMap(power => (decades < 2.5 ? [power, 2 * power, 5 * power] : [power]));
  return found.filter(value => value >= low && value <= high);
}
