import React, { useMemo, useState } from 'react';

import { integer } from '../format';
import { Glyph } from '../Glyph';
import { trans } from '../i18n';
import { Empty } from '../Notice';
import { Bar, Choice } from './controls';
import { useConfigColumns } from './grid/configs';
import { Cell, Heading, Rows } from './grid/Rows';
import type { IPaneProps } from './pane';
import { useBox } from './useBox';
import { stateOf, STATES, stateWord, type TrialState } from './words';

const TILE = 24;
/** For the scroll bar, and the words at the end of a row. */
const MARGINS = 160;

export function Tile({ state }: { state: TrialState }): JSX.Element {
  return (
    <span className="jp-GpuFarmView-tile" data-state={state}>
      {state !== 'queued' && <Glyph name={state} />}
    </span>
  );
}

function tally(letters: string): string {
  return STATES.map(state => [stateWord(state), letters.split(state.charAt(0)).length - 1] as const)
    .filter(([, n]) => n > 0)
    .map(([word, n]) => `${integer(n)} ${word.toLocaleLowerCase()}`)
    .join(', ');
}

/** Every trial: a row for each configuration, a tile for each seed. Many seeds wrap. */
export function MatrixPane({ matrix, sweep, place, go }: IPaneProps): JSX.Element {
  const { seeds, states, labels } = matrix;
  const [only, setOnly] = useState<TrialState | ''>('');
  const [element, setElement] = useState<HTMLElement | null>(null);
  const columns = useConfigColumns(matrix);
  const configs = useMemo(
    () => states.flatMap((row, config) => (row.includes(only.charAt(0)) ? [config] : [])),
    [states, only],
  );
  const room = useBox(element).width - columns.widths.reduce((a, b) => a + b, MARGINS);
  const fit = Math.floor(room / TILE);
  const across =
    seeds.length <= fit ? seeds.length : Math.min(seeds.length, Math.max(5, fit - (fit % 5)));
  const lines = Math.ceil(seeds.length / across);
  const rowAt = (row: number) => ({
    config: configs[Math.floor(row / lines)] ?? 0,
    first: (row % lines) * across,
  });
  const stops = (row: number) => Math.min(across, seeds.length - rowAt(row).first);
  const numbered = lines === 1 && seeds.every(seed => seed < 100);
  const header = (
    <>
      {columns.header}
      {numbered ? (
        seeds.map(seed => (
          <div key={seed} role="columnheader" title={trans.__('Seed %1', seed)} data-seed>
            {seed}
          </div>
        ))
      ) : (
        <div role="columnheader" style={{ gridColumn: `span ${across}`, whiteSpace: 'nowrap' }}>
          {trans._n('%2 seed', '%2 seeds', seeds.length, integer(seeds.length))}
        </div>
      )}
      <Heading kind="minor">{numbered ? trans.__('Seeds') : trans.__('Trials')}</Heading>
    </>
  );
  return (
    <div className="jp-GpuFarmView-column" ref={setElement}>
      <Bar>
        <Choice
          label={trans.__('Show rows with')}
          value={only}
          options={[
            ['', trans.__('Any state')],
            ...STATES.map(state => [state, stateWord(state)] as const),
          ]}
          onChange={setOnly}
        />
        <ul className="jp-GpuFarmView-key">
          {STATES.filter(state => sweep.counts[state] > 0).map(state => (
            <li key={state}>
              <Tile state={state} /> {stateWord(state)}
            </li>
          ))}
        </ul>
      </Bar>
      {configs.length === 0 ? (
        <Empty title={trans.__('No trial is in that state')} />
      ) : (
        <Rows
          label={trans.__('Trials by configuration and seed')}
          columns={`${columns.template} repeat(${across}, ${TILE}px) minmax(0, 1fr)`}
          header={header}
          rows={configs.length * lines}
          stops={stops}
          onOpen={(row, column) =>
            go({ trial: `${rowAt(row).config}-${rowAt(row).first + column}` })
          }
        >
          {(row, stop) => {
            const { config, first } = rowAt(row);
            const tiles = seeds.slice(first, first + across).map((seed, column) => {
              const state = stateOf(states[config]?.[first + column]);
              return (
                <div
                  {...stop(column)}
                  key={seed}
                  role="gridcell"
                  className="jp-GpuFarmView-tileCell"
                  style={{ gridColumn: columns.widths.length + column + 1 }}
                  aria-selected={place.trial === `${config}-${first + column}`}
                  title={trans.__('%1, seed %2: %3', labels[config], seed, stateWord(state))}
                >
                  <Tile state={state} />
                </div>
              );
            });
            return (
              <>
                {first === 0 && columns.cells(config)}
                {tiles}
                {first === 0 && <Cell kind="minor">{tally(states[config] ?? '')}</Cell>}
              </>
            );
          }}
        </Rows>
      )}
    </div>
  );
}
