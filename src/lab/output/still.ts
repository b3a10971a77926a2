import type { IRenderMime } from '@jupyterlab/rendermime';

import { trans } from '../../api/i18n';
import type { Leaderboard, SweepDetail, SweepView } from '../../api/types';
import { integer } from '../../components/format';
import { markOf, MIME_TYPE, payloadOf } from './payload';

export type Output = Pick<IRenderMime.IMimeModel, 'data' | 'setData'>;
type Results = Pick<SweepDetail, 'sweep'> & Partial<SweepDetail>;

/** Writes a sweep's results into an output, where a saved notebook keeps them. */
export function keep(output: Output, detail: Results): void {
  const { name, created } = detail.sweep;
  const view = payloadOf(output.data)?.view;
  const payload = { view, sweep: { name, created }, saved: markOf(detail.sweep) };
  const data: unknown = { ...output.data, ...stillOf(detail), [MIME_TYPE]: payload };
  output.setData({ data: data as Output['data'] });
}

/** The results as GitHub and nbconvert show them. A kernel has `stills.of_sweep` for that. */
export function stillOf({ sweep, leaders }: Results): Record<string, string> {
  const lines = [
    headline(sweep),
    ...(sweep.description?.split('\n') ?? []),
    ...sweep.notes.filter(n => n.level === 'warning').map(n => trans.__('Warning: %1', n.text)),
    ...sweep.failures.map(({ count, message }) => trans.__('%1 failed: %2', count, message)),
    leaders?.verdict ?? '',
    ...(leaders?.remarks ?? []),
    leaders ? order(leaders) : '',
  ].filter(Boolean);
  const table = leaders ? tableOf(leaders) : [];
  const widths = table[0]?.map((_, at) => Math.max(...table.map(row => row[at]?.length ?? 0)));
  const plain = table.map(row => row.map((cell, at) => cell.padEnd(widths?.[at] ?? 0)).join('  '));
  const [head, ...body] = table.map((row, at) => tag('tr', cells(at ? 'td' : 'th', row)));
  return {
    'text/plain': [...lines, ...plain.map(line => line.trimEnd())].join('\n'),
    'text/html':
      cells('p', lines) +
      (head ? tag('table', tag('thead', head) + tag('tbody', body.join(''))) : ''),
  };
}

function headline({ name, state, counts }: SweepView): string {
  const parts = [
    trans.__('%1 of %2 done', integer(counts.done), integer(counts.total)),
    counts.running && trans.__('%1 running', integer(counts.running)),
    counts.failed && trans.__('%1 failed', integer(counts.failed)),
    counts.cancelled && trans.__('%1 cancelled', integer(counts.cancelled)),
    counts.stopped && trans.__('%1 stopped', integer(counts.stopped)),
  ];
  const progress = parts.filter(Boolean).join(', ');
  return {
    running: trans.__('%1 was still running when this was saved: %2.', name, progress),
    paused: trans.__('%1 was paused when this was saved: %2.', name, progress),
    finished: trans.__('%1 has finished: %2.', name, progress),
    cancelled: trans.__('%1 was cancelled: %2.', name, progress),
  }[state];
}

function order({ goal, best, metric }: Leaderboard): string {
  if (goal === null || best === null) {
    return '';
  }
  return goal === 'maximize'
    ? trans.__('Ranked by %1, highest first:', metric)
    : trans.__('Ranked by %1, lowest first:', metric);
}

function tableOf({ ranks, metric, average_over }: Leaderboard): string[][] {
  const ranked = ranks.filter(rank => rank.mean !== null);
  const number = formatFor(ranked.map(rank => rank.mean ?? 0));
  const header = [
    trans.__('configuration'),
    trans.__('mean %1', metric),
    trans.__('95% interval'),
    average_over.join(', ') || trans.__('seeds'),
  ];
  const rows = ranked.map(({ label, mean, ci_low, ci_high, n, seeds, repeats, stopped }) => [
    label || trans.__('defaults'),
    number(mean),
    ci_low === null ? '' : trans.__('%1 to %2', number(ci_low), number(ci_high)),
    stopped
      ? trans.__('%1 of %2, then stopped', n, repeats ?? seeds)
      : trans.__('%1 of %2', n, repeats ?? seeds),
  ]);
  return rows.length ? [header, ...rows] : [];
}

/** Four digits, or as many as tell the means apart. */
function formatFor(means: number[]): (value: number | null) => string {
  const distinct = (digits: number) => new Set(means.map(mean => mean.toPrecision(digits))).size;
  const digits = [4, 5, 6, 7, 8, 9].find(each => distinct(each) === distinct(10)) ?? 10;
  return value => String(Number(value?.toPrecision(digits)));
}

function tag(name: string, inside: string): string {
  return `<${name}>${inside}</${name}>`;
}

function cells(name: string, texts: string[]): string {
  const escaped = (text: string) =>
    text
      .replace(/[&<>]/g, sign => `&#${sign.charCodeAt(0)};`)
      .replace(/\$/g, () => '<span>$</span>'); // A pair would be typeset as maths.
  return texts.map(text => tag(name, escaped(text))).join('');
}
