import React, { useDeferredValue, useMemo, useState } from 'react';

import type { TrialView } from '../../../api/types';
import { integer } from '../../format';
import { Glyph } from '../../Glyph';
import { trans } from '../../i18n';
import { Awaited, Bar, Search } from '../controls';
import { Name } from '../grid/names';
import { Cell, columnWidth, Rows } from '../grid/Rows';
import { Tile } from '../MatrixPane';
import { type IPaneProps, useFetched } from '../pane';
import { columnsOf, filter, type IColumn, type ISort, sort } from './table';

/** The widths come from so many trials, spread over the sweep. */
const SAMPLE = 200;

function template(trials: TrialView[], columns: IColumn[]): string {
  const sample = trials.filter((_, index) => index % Math.ceil(trials.length / SAMPLE) === 0);
  const width = ({ name, text }: IColumn) =>
    name === 'state'
      ? 104
      : columnWidth(Math.max(name.length + 2, ...sample.map(trial => text(trial).length)));
  return `${columns.slice(0, -1).map(width).join('px ')}px minmax(160px, 1fr)`;
}

export function TrialsPane({ client, matrix, place, go, revision }: IPaneProps): JSX.Element {
  const { data, problem } = useFetched(client.trials, revision);
  const [query, setQuery] = useState('');
  const [by, setBy] = useState<ISort | null>(null);
  const { parameters } = matrix;
  const typed = useDeferredValue(query);
  const columns = useMemo(() => columnsOf(data ?? [], parameters), [data, parameters]);
  const widths = useMemo(() => template(data ?? [], columns), [data, columns]);
  const sorted = useMemo(() => sort(data ?? [], columns, by), [data, columns, by]);
  const found = useMemo(() => filter(sorted, columns, typed), [sorted, columns, typed]);
  if (!data) {
    return <Awaited problem={problem} />;
  }
  const { trials } = found;
  const header = columns.map(({ name, kind }) => {
    const own = by?.name === name ? by : null;
    return (
      <div
        key={name}
        role="columnheader"
        className="jp-GpuFarmView-sorter"
        data-kind={kind}
        aria-sort={own ? (own.descending ? 'descending' : 'ascending') : undefined}
      >
        <button
          type="button"
          aria-label={name}
          onClick={() => setBy(own?.descending ? null : { name, descending: own !== null })}
        >
          <Name text={name} />
          {own && <Glyph name="caret" />}
        </button>
      </div>
    );
  });
  return (
    <>
      <Bar problem={problem}>
        <Search
          label={trans.__('Filter trials')}
          hint={trans.__('Filter, as in: failed duration>5min')}
          value={query}
          onChange={setQuery}
        />
        <span className="jp-GpuFarm-minor" role="status">
          {trans._n(
            '%2 of %3 trial',
            '%2 of %3 trials',
            data.length,
            integer(trials.length),
            integer(data.length),
          )}
          {trials.length === 0 && found.problem && `. ${found.problem}`}
        </span>
      </Bar>
      <Rows
        label={trans.__('Trials')}
        columns={widths}
        header={header}
        rows={trials.length}
        selected={row => trials[row]?.id === place.trial}
        onOpen={row => go({ trial: trials[row]?.id ?? null })}
      >
        {row => {
          const trial = trials[row] as TrialView;
          return columns.map(({ name, kind, key, text }) => (
            <Cell key={name} kind={kind} title={String(key(trial) ?? '')}>
              {name === 'state' && <Tile state={trial.state} />}
              {text(trial)}
            </Cell>
          ));
        }}
      </Rows>
    </>
  );
}
