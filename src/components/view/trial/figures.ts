/** The figures of one name, in the order of their steps. */
export interface ISeries {
  name: string;
  /** `step` is null for a figure that was returned or saved, and so has none. */
  figures: { file: string; step: number | null }[];
}

/** The name under which a trial keeps what its code showed. Those are counted, and have no step. */
export const SHOWN = 'shown';

/** Groups outputs such as `figures/map-000003.png` by their names. */
export function seriesOf(files: string[]): ISeries[] {
  const found = new Map<string, ISeries>();
  for (const file of files) {
    const stem = file.slice('figures/'.length, -'.png'.length);
    const [, name = stem, step] = /^(.+?)-(-?\d{6,})$/.exec(stem) ?? [];
    const series = found.get(name) ?? { name, figures: [] };
    series.figures.push({ file, step: step === undefined ? null : Number(step) });
    found.set(name, series);
  }
  for (const { figures } of found.values()) {
    figures.sort((a, b) => (a.step ?? Infinity) - (b.step ?? Infinity));
  }
  return [...found.values()];
}
