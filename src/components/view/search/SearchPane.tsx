import React, { type CSSProperties, useMemo, useState } from 'react';

import { Button } from '../../Button';
import { integer } from '../../format';
import { trans } from '../../i18n';
import { goalWords } from '../../sweeps/Leaders';
import { figuresOf } from '../../sweeps/Standing';
import { Bar } from '../controls';
import { configOf, trialOf, useConfigs } from '../grid/configs';
import type { IPaneProps } from '../pane';
import { RankRows } from '../ranking/RankRows';
import { useRanking } from '../ranking/useRanking';
import { SaveChart } from '../saving/SaveChart';
import { searchPicture } from '../saving/searchPicture';
import { brief } from '../values';
import { Axis } from './Axis';
import { Lines, MOST_LINES, some } from './Lines';
import * as model from './polylines';

/** A limit belongs to one axis in one place, so that it never cuts another that comes there. */
const keyOf = ({ name }: { name: string }, index: number) => `${index} ${name}`;

/** Where a search has looked and what it found, as parallel coordinates over a table of the same. */
export function SearchPane(props: IPaneProps): JSX.Element {
  const { sweep, matrix, place, go, actions, revision } = props;
  const { leaders, problem, controls, notice, lack } = useRanking(props);
  const [chosen, setChosen] = useState<ReadonlyMap<string, model.Limits>>(new Map());
  const [pointed, setPointed] = useState<number | null>(null);
  const [cursor, setCursor] = useState(0);
  const { ranks, metric, goal, average_over } = leaders;
  const configs = useConfigs(matrix);
  const space = useMemo(
    () => matrix.space.filter(({ name }) => !name.split(',').every(n => average_over.includes(n))),
    [matrix.space, average_over],
  );
  const figure = useMemo(() => figuresOf(ranks), [ranks]);
  const axes = useMemo(
    () => [...space, model.metricAxis(ranks, metric ?? '', goal, figure)],
    [space, ranks, metric, goal, figure],
  );
  const all = useMemo(() => model.polylines(axes, ranks), [axes, ranks]);
  const kept = useMemo(() => {
    const limits = axes.map((axis, index) => chosen.get(keyOf(axis, index)) ?? model.UNLIMITED);
    return all.filter(line => model.isWithin(line, limits));
  }, [all, axes, chosen]);
  if (lack) {
    return lack;
  }
  const text = (axis: number) => (line: model.IPolyline) =>
    model.textOf(matrix, axes, line, axis, figure);
  const cut = (axis: number) => (percent: number, end: 'low' | 'high') => {
    const line = model.firstWithin(all, axis, percent, end);
    return line ? text(axis)(line) : trans.__('none');
  };
  const ranked = kept.filter(({ rank }) => goal !== null && rank.mean !== null);
  const best = ranked.slice(0, Math.min(50, Math.max(3, Math.round(ranked.length / 10))));
  const where = space.map(({ name }, axis) => `${name} ${model.extent(best, axis, text(axis))}`);
  const marked = pointed === null ? kept[cursor] : kept.find(({ rank }) => rank.config === pointed);
  return (
    <>
      <Bar problem={problem}>
        {controls}
        <span className="jp-GpuFarm-minor jp-GpuFarm-grow" role="status">
          {trans._n(
            '%2 of %3 configuration',
            '%2 of %3 configurations',
            all.length,
            integer(kept.length),
            integer(all.length),
          )}
          {kept.length > MOST_LINES && `. ${trans.__('Some are left out of the chart.')}`}
        </span>
        <span className="jp-GpuFarm-buttons">
          <Button aria-disabled={chosen.size === 0} onClick={() => setChosen(new Map())}>
            {trans.__('Reset limits')}
          </Button>
          {sweep.search && (
            <Button glyph="add" disabled={revision === null} onClick={actions.addSamples}>
              {trans.__('Add samples…')}
            </Button>
          )}
        </span>
        <SaveChart
          name={`${sweep.name}-search`}
          draw={() => searchPicture(axes, some(kept), goalWords(goal, metric))}
        />
      </Bar>
      {notice}
      <div
        className="jp-GpuFarmView-parallel"
        style={{ '--gf-axes': axes.length } as CSSProperties}
      >
        <div data-pointing={pointed !== null}>
          <Lines
            label={trans.__(
              'A line for each configuration, across its parameters to its mean. The table below has the same.',
            )}
            axes={axes.length}
            {...{ all, kept, marked }}
            onPoint={line => setPointed(line && line.rank.config)}
            onOpen={line => go({ trial: trialOf(matrix, line.rank.config) })}
          />
          {axes.map((axis, index) => (
            <Axis
              key={index}
              axis={axis}
              x={(100 * index) / Math.max(1, axes.length - 1)}
              limits={chosen.get(keyOf(axis, index)) ?? model.UNLIMITED}
              words={cut(index)}
              onChange={limits => setChosen(new Map(chosen).set(keyOf(axis, index), limits))}
            />
          ))}
        </div>
      </div>
      <p className="jp-GpuFarmView-finding jp-GpuFarm-minor">
        {marked && pointed !== null
          ? `${brief(marked.rank.label)}: ${text(space.length)(marked)}`
          : best.length > 1 && trans.__('The best %1 here have %2.', best.length, where.join('; '))}
      </p>
      <RankRows
        {...{ leaders, configs }}
        label={trans.__('Configurations within the limits')}
        open={configOf(matrix, place.trial)}
        onOpen={config => go({ trial: trialOf(matrix, config) })}
        places={kept.map(line => line.place)}
        onCursor={setCursor}
      />
    </>
  );
}
