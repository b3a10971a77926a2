import React, { type CSSProperties, useMemo, useState } from 'react';

import { figures } from '../../format';
import { Glyph } from '../../Glyph';
import { trans } from '../../i18n';
import { Empty } from '../../Notice';
import { countWords, whyIncomplete } from '../../sweeps/Standing';
import { Bar, Choice } from '../controls';
import { trialOf, useConfigs } from '../grid/configs';
import { useCursor } from '../grid/useCursor';
import type { IPaneProps } from '../pane';
import { heatPicture } from '../saving/heatPicture';
import { SaveChart } from '../saving/SaveChart';
import { heat, type IHeatCell, shadeOf } from './heat';
import { useRanking } from './useRanking';

/** A metric over any two parameters. Shades go by rank, so one diverged run cannot wash them out. */
export function HeatPane(props: IPaneProps): JSX.Element {
  const { sweep, matrix, go } = props;
  const configs = useConfigs(matrix);
  const { parameters } = configs;
  const { leaders, problem, controls, notice, lack } = useRanking(props);
  const { ranks, metric, goal, best } = leaders;
  const [axes, setAxes] = useState<{ x?: string; y?: string }>({});
  const [wanted, setMerge] = useState<'best' | 'mean'>('best');
  const merge = goal === null ? 'mean' : wanted;
  const x = parameters.find(name => name === axes.x) ?? parameters[0] ?? '';
  const others = parameters.filter(name => name !== x);
  const y = axes.y === '' ? '' : (others.find(name => name === axes.y) ?? others[0] ?? '');
  const drawn = sweep.search !== null;
  const map = useMemo(
    () => heat(configs, ranks, { x, y, merge, drawn }),
    [configs, ranks, x, y, merge, drawn],
  );
  const { gridProps, stopProps } = useCursor({
    rows: map.rows.length,
    stops: () => map.columns.length,
    onOpen: (row, column) => {
      const cell = map.cells[row]?.[column];
      if (cell) {
        go({ trial: trialOf(matrix, cell.first.config) });
      }
    },
  });
  if (parameters.length === 0) {
    return <Empty title={trans.__('A heat map needs a parameter with several values')} />;
  }
  if (lack) {
    return lack;
  }
  const figure = figures(goal === 'minimize' ? map.levels : [...map.levels].reverse());
  const describe = ({ first, size }: IHeatCell) =>
    merge === 'mean' && size > 1
      ? trans.__('Mean of %1 configurations. Click to open %2', size, first.label)
      : `${first.label}: ${countWords(first)}`;
  const shade = ({ value }: IHeatCell) => shadeOf(map, value, goal);
  return (
    <>
      <Bar problem={problem}>
        {controls}
        <Choice
          label={trans.__('Columns')}
          value={x}
          options={parameters}
          onChange={name => setAxes({ x: name, y: name === y ? x : y })}
        />
        <Choice
          label={trans.__('Rows')}
          value={y}
          options={[...parameters.filter(name => y || name !== x), ['', trans.__('None')]]}
          onChange={name => setAxes({ x: name === x ? y : x, y: name })}
        />
        {map.merges && goal !== null && (
          <Choice
            label={trans.__('A cell shows')}
            value={merge}
            options={[
              ['best', trans.__('Its best configuration')],
              ['mean', trans.__('The mean of its configurations')],
            ]}
            onChange={setMerge}
          />
        )}
        <SaveChart
          name={`${sweep.name}-heat-map`}
          draw={() => heatPicture(map, { x, y, merge }, leaders, figure)}
        />
      </Bar>
      {notice}
      <div
        className="jp-GpuFarmView-heat"
        style={{ '--gf-rows': map.rows.length } as CSSProperties}
      >
        <table {...gridProps} aria-label={trans.__('Heat map of %1', metric)}>
          <thead>
            <tr>
              <td />
              <th colSpan={map.columns.length} scope="colgroup" data-axis>
                {x}
              </th>
            </tr>
            <tr>
              {y ? <th data-axis>{y}</th> : <td />}
              {map.columns.map((label, column) => (
                <th key={column} scope="col" title={label}>
                  {label}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {map.cells.map((cells, row) => (
              <tr key={row}>
                {y ? (
                  <th scope="row" title={map.rows[row]}>
                    {map.rows[row]}
                  </th>
                ) : (
                  <td />
                )}
                {cells.map((cell, column) => (
                  <td
                    {...stopProps(row, column)}
                    key={column}
                    role="gridcell"
                    title={cell ? describe(cell) : trans.__('No result')}
                    data-empty={!cell || undefined}
                    data-best={(goal && cell && cell.first === ranks[best ?? -1]) || undefined}
                    style={cell ? ({ '--gf-shade': shade(cell) } as CSSProperties) : undefined}
                  >
                    {cell && !cell.whole && <Glyph name="warning" />}
                    {cell ? figure(cell.value) : '–'}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <ul className="jp-GpuFarmView-key">
        <li>
          {goal === null ? trans.__('Lower') : trans.__('Worse')}{' '}
          <span className="jp-GpuFarmView-ramp" />{' '}
          {goal === null ? trans.__('Higher') : trans.__('Better')}
        </li>
        {goal !== null && (
          <li>
            <span className="jp-GpuFarmView-frame" /> {trans.__('Holds the best configuration')}
          </li>
        )}
        {goal === null && map.merges && (
          <li>{trans.__('A cell shows the mean of its configurations.')}</li>
        )}
        {map.cells.flat().some(cell => cell && !cell.whole) && (
          <li>
            <Glyph name="warning" /> {whyIncomplete()}
          </li>
        )}
      </ul>
    </>
  );
}
