import React, { useMemo, useState } from 'react';

import type { Leaderboard, Rank } from '../../../api/types';
import { type Format, integer } from '../../format';
import { Glyph } from '../../Glyph';
import { trans } from '../../i18n';
import {
  countWords,
  figuresOf,
  revisionWords,
  StandingBadge,
  standingOf,
  whyIncomplete,
} from '../../sweeps/Standing';
import { type ConfigNames, useConfigColumns } from '../grid/configs';
import { Cell, columnWidth, Heading, Rows } from '../grid/Rows';
import { useBox } from '../useBox';
import { Whisker, whiskerScale } from './Whisker';

interface IRankRowsProps {
  label: string;
  leaders: Leaderboard;
  configs: ConfigNames;
  /** The configuration whose trial is open. */
  open?: number | null;
  onOpen: (config: number) => void;
  /** Which of the ranks to show, if not all. */
  places?: number[];
  onCursor?: (row: number) => void;
}

/** One or more columns that stay together. */
interface IPart {
  width: number;
  template?: string;
  header: React.ReactNode;
  cells: (rank: Rank, place: number) => React.ReactNode;
}

/** In pixels. The columns are sized from so many rows. */
const [STANDING, WHISKER, SCROLL_BAR, SAMPLE] = [122, 90, 16, 200];

/** Configurations in order, each with its mean and how it stands against the best. */
export function RankRows(props: IRankRowsProps): JSX.Element {
  const { label, leaders, configs, places, open, onOpen, onCursor } = props;
  const { ranks, goal, best, average_over } = leaders;
  const [element, setElement] = useState<HTMLElement | null>(null);
  const room = useBox(element).width || Infinity;
  const columns = useConfigColumns(configs);
  const scale = useMemo(() => whiskerScale(ranks, goal !== null), [ranks, goal]);
  const figure = useMemo(() => figuresOf(ranks), [ranks]);
  const sample = [...ranks.slice(0, SAMPLE), ...ranks.slice(-1)];
  const fitting = (least: number, text: (rank: Rank) => string) =>
    columnWidth(Math.max(least, ...sample.map(rank => text(rank).length)));
  const repeats = average_over.length > 0;

  const place: IPart = {
    width: columnWidth(integer(ranks.length).length),
    header: <Heading kind="number">#</Heading>,
    cells: ({ mean }, at) => <Cell kind="number">{mean === null ? '' : integer(at + 1)}</Cell>,
  };
  const parameters: IPart = {
    ...columns,
    width: columns.widths.reduce((a, b) => a + b, 0),
    cells: rank => columns.cells(rank.config),
  };
  const mean: IPart = {
    width: fitting(7, rank => figure(rank.mean)) + 4,
    header: <Heading kind="number">{trans.__('Mean')}</Heading>,
    cells: ({ mean }) => (
      <Cell kind="number" title={String(mean ?? '')}>
        {mean !== null && <strong>{figure(mean)}</strong>}
      </Cell>
    ),
  };
  const range: IPart = {
    width: fitting(16, rank => interval(rank, figure)),
    header: <Heading>{trans.__('95% interval')}</Heading>,
    cells: rank => (
      <Cell kind="minor">{(rank.mean === null && rank.stopped) || interval(rank, figure)}</Cell>
    ),
  };
  const chart: IPart = {
    width: WHISKER + range.width,
    template: `minmax(${WHISKER}px, 1fr) ${range.width}px`,
    header: (
      <>
        <Heading>
          <span className="jp-GpuFarm-unseen">{trans.__('Chart')}</span>
        </Heading>
        {range.header}
      </>
    ),
    cells: (rank, at) =>
      rank.mean === null && rank.stopped ? (
        <Cell kind="minor" span={2}>
          {rank.stopped}
        </Cell>
      ) : (
        <>
          <Cell>
            <Whisker
              {...{ rank, scale }}
              standing={standingOf(rank, at, leaders)}
              best={goal === null || best === null ? null : (ranks[best]?.mean ?? null)}
            />
          </Cell>
          {range.cells(rank, at)}
        </>
      ),
  };
  const count: IPart = {
    width: fitting(7, ({ seeds, repeats }) => `! ${repeats ?? seeds} of ${repeats ?? seeds}`),
    header: repeats ? (
      <Heading kind="number" title={trans.__('Values of %1', average_over.join(', '))}>
        {trans.__('Repeats')}
      </Heading>
    ) : (
      <Heading kind="number">{trans.__('Seeds')}</Heading>
    ),
    cells: rank => (
      <Cell kind="number" title={rank.whole ? countWords(rank) : whyIncomplete()}>
        {!rank.whole && <Glyph name="warning" />}
        {trans.__('%1 of %2', rank.n, rank.repeats ?? rank.seeds)}
      </Cell>
    ),
  };
  const revision: IPart = {
    width: 90,
    header: <Heading kind="number">{trans.__('Code revision')}</Heading>,
    cells: rank => (
      <Cell kind="number" title={revisionWords(rank)}>
        {rank.revisions.join('+')}
      </Cell>
    ),
  };
  const standing: IPart = {
    width: STANDING,
    header: <Heading>{goal === null ? trans.__('Remark') : trans.__('Against the best')}</Heading>,
    cells: (rank, at) => (
      <Cell>
        <StandingBadge {...{ rank, leaders }} place={at} />
      </Cell>
    ),
  };

  const first = goal === null ? [] : [place];
  const counts = ranks.some(rank => rank.revisions.length > 0) ? [count, revision] : [count];
  const fits = (some: IPart[]) => some.reduce((sum, { width }) => sum + width, SCROLL_BAR) <= room;
  // Where even the figures find no room after the parameters, they go first, and the rest scrolls.
  const parts = [
    [...first, parameters, mean, chart, ...counts, standing],
    [...first, parameters, mean, range, ...counts, standing],
  ].find(fits) ?? [...first, mean, standing, parameters, range, ...counts];
  const placeOf = (row: number) => places?.[row] ?? row;
  const joined = (draw: (part: IPart) => React.ReactNode) =>
    parts.map((part, index) => <React.Fragment key={index}>{draw(part)}</React.Fragment>);
  return (
    <div className="jp-GpuFarmView-ranks" ref={setElement}>
      <Rows
        {...{ label, onCursor }}
        header={joined(part => part.header)}
        columns={parts.map(({ template, width }) => template ?? `${width}px`).join(' ')}
        rows={(places ?? ranks).length}
        selected={row => ranks[placeOf(row)]?.config === open}
        onOpen={row => onOpen(ranks[placeOf(row)]?.config ?? 0)}
      >
        {row => joined(part => part.cells(ranks[placeOf(row)] as Rank, placeOf(row)))}
      </Rows>
    </div>
  );
}

function interval({ ci_low, ci_high, n, repeats }: Rank, figure: Format): string {
  if (ci_low !== null) {
    return trans.__('%1 to %2', figure(ci_low), figure(ci_high));
  }
  return n !== 1 ? '' : repeats === null ? trans.__('needs 2 seeds') : trans.__('needs 2 repeats');
}
