import type { SweepView } from '../../api/types';

/** `jupyter_gpufarm/client/display/outputs.py` writes it. Saved notebooks hold it for good. */
export const MIME_TYPE = 'application/vnd.jupyter-gpufarm.v1+json';

const MARKED = ['state', 'counts', 'metric', 'goal', 'rank_by', 'average_over'] as const;

/** The time of its launch tells a sweep from any other of that name, on any server. */
export type SweepId = Pick<SweepView, 'name' | 'created'>;

export interface IPayload {
  view: 'sweep' | 'gpus' | 'form';
  /** The sweep that is shown, or that the form has launched. */
  sweep?: SweepId;
  /** How the sweep stood when the text beside this payload was written. */
  saved?: Partial<SweepView>;
}

/** Reads an output's data, which anybody may have written. Null if it is not ours, or is damaged. */
export function payloadOf(data: Readonly<Record<string, unknown>>): IPayload | null {
  const { view, sweep, saved } = Object(data[MIME_TYPE]) as Record<string, unknown>;
  if (view === 'gpus' || (view === 'form' && sweep === undefined)) {
    return { view };
  }
  const { name, created } = Object(sweep) as Record<string, unknown>;
  const named = typeof name === 'string' && !/^\.{0,2}$/.test(name) && typeof created === 'number';
  return named && (view === 'sweep' || view === 'form')
    ? { view, sweep: { name, created }, saved: Object(saved) as Partial<SweepView> }
    : null;
}

export function isSame(one: SweepId, other: SweepId | undefined): boolean {
  return one.name === other?.name && one.created === other.created;
}

export function markOf(sweep: Partial<SweepView>): Partial<SweepView> {
  return Object.fromEntries(MARKED.map(key => [key, sweep[key] ?? null]));
}

/** Whether the saved text says what the server says. A saved notebook has its keys sorted. */
export function isCurrent({ saved = {} }: IPayload, sweep: SweepView): boolean {
  const keys = [...MARKED, ...Object.keys(sweep.counts)];
  return JSON.stringify(markOf(saved), keys) === JSON.stringify(markOf(sweep), keys);
}
