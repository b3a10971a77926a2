import React, { useMemo, useState } from 'react';

import type { Curve, Curves } from '../../../api/types';
import { trans } from '../../i18n';
import { Empty } from '../../Notice';
import { Awaited, Bar, Check, Choice } from '../controls';
import type { IConfigs } from '../grid/configs';
import { useFetched } from '../pane';
import { curvesPicture } from '../saving/curvesPicture';
import { SaveChart } from '../saving/SaveChart';
import { brief } from '../values';
import { Chart } from './Chart';
import { assignSlots, drawable, hasPoints, type ILine, type Point, SLOTS } from './lines';
import { Picker } from './Picker';

/** With no `configs`, those that the server chooses. */
export type LoadCurves = (metric: string, configs: number[], singles: boolean) => Promise<Curves>;

interface ICurvesProps {
  /** For the file of a saved chart. */
  name: string;
  configs: IConfigs;
  reported: string[];
  /** The metric to start with, if it has curves. */
  preferred: string | null;
  /** The parameters that are averaged over. */
  repeats: string[];
  load: LoadCurves;
  beat: number | null;
  live: boolean;
}

/** Past this, single seeds are a smear, and slow to draw. The band still covers them all. */
const MOST_SINGLES = 30;

function toLine({ band, seeds }: Curve, label: string, slot: number): ILine {
  const path = (values: (number | null)[]) =>
    band.step.map((x, at): Point => [x, values[at] ?? null]);
  return {
    label: brief(label),
    slot,
    points: path(band.mean),
    band: { low: path(band.low), high: path(band.high) },
    others: Object.values(seeds).slice(0, MOST_SINGLES),
  };
}

/** What trials report as they run: the mean, in a band from the lowest seed or repeat to the highest. */
export function CurvesView(props: ICurvesProps): JSX.Element {
  const { name, configs, reported, preferred, repeats, beat, live, load: loadCurves } = props;
  const [chosen, setChosen] = useState<string | null>(null);
  const [singles, setSingles] = useState(false);
  const [logX, setLogX] = useState(false);
  const [logY, setLogY] = useState(false);
  // `first` is the order of the list when the user began to choose, so no row moves under them.
  const [picked, setPicked] = useState<{ configs: number[]; first: number[] } | null>(null);
  const [slots, setSlots] = useState(new Map<number, number>());

  const metric = [chosen, preferred].find(each => each && reported.includes(each)) ?? reported[0];
  const load = useMemo(
    () => (metric ? () => loadCurves(metric, picked?.configs ?? [], singles) : null),
    [loadCurves, metric, picked, singles],
  );
  const { data, problem } = useFetched(load, beat, live);
  const offered = useMemo(() => data?.curves.map(curve => curve.config) ?? [], [data]);
  const shown = picked?.configs ?? offered;
  const assigned = assignSlots(slots, shown);
  if (assigned !== slots) {
    setSlots(assigned);
  }
  const { labels } = configs;
  const { lines, dropped } = useMemo(() => {
    const curves = data?.curves.filter(curve => slots.has(curve.config)) ?? [];
    const all = curves.map(curve =>
      toLine(curve, labels[curve.config] ?? curve.label, slots.get(curve.config) ?? 0),
    );
    return drawable(all, { logX, logY });
  }, [data, labels, slots, logX, logY]);

  if (!metric) {
    return (
      <Empty title={trans.__('No trial has reported a curve')}>
        {trans.__('Call gf.report(loss=..., step=...) in the training loop to see it live.')}
      </Empty>
    );
  }
  if (!data) {
    return <Awaited problem={problem} />;
  }
  const toggle = (config: number) => {
    const without = shown.filter(each => each !== config);
    const next = slots.has(config) ? without : [...shown, config].slice(-SLOTS);
    setPicked({ configs: next, first: picked?.first ?? offered });
  };
  const meaning = repeats.length
    ? trans.__(
        'Lines are means over %1; bands reach from the lowest repeat to the highest.',
        repeats.join(', '),
      )
    : trans.__('Lines are means over seeds; bands reach from the lowest seed to the highest.');
  const notes = [
    meaning,
    data.curves.some(({ seeds }) => Object.keys(seeds).length > MOST_SINGLES) &&
      trans.__('Only the first %1 thin lines of each are drawn.', MOST_SINGLES),
    dropped && trans.__('Values of zero or less are left out: a logarithmic axis has none.'),
  ];
  return (
    <>
      <Bar problem={problem}>
        <Choice label={trans.__('Metric')} value={metric} options={reported} onChange={setChosen} />
        <Check
          label={repeats.length ? trans.__('Show each repeat') : trans.__('Show each seed')}
          value={singles}
          onChange={setSingles}
        />
        <Check label={trans.__('Logarithmic x axis')} value={logX} onChange={setLogX} />
        <Check label={trans.__('Logarithmic y axis')} value={logY} onChange={setLogY} />
        {hasPoints(lines) && (
          <SaveChart
            name={`${name}-${data.metric}`}
            draw={() =>
              curvesPicture(
                lines.filter(line => hasPoints([line])),
                data.metric,
                meaning,
                { logX, logY },
              )
            }
          />
        )}
      </Bar>
      <div className="jp-GpuFarmView-curves" data-many={configs.parameters.length > 4}>
        <div className="jp-GpuFarmView-column">
          {hasPoints(lines) ? (
            <Chart
              key={data.metric}
              label={trans.__('%1 against step', data.metric)}
              at={step => trans.__('Step %1', step)}
              {...{ lines, logX, logY }}
            />
          ) : (
            <Empty title={trans.__('Nothing to draw for these configurations')} />
          )}
          <p className="jp-GpuFarm-minor">{notes.filter(Boolean).join(' ')}</p>
        </div>
        <Picker
          {...{ configs, slots }}
          first={picked?.first ?? offered}
          last={new Map(data.curves.map(({ config, band }) => [config, band.mean.at(-1) ?? null]))}
          bestBy={data.best_by}
          onToggle={toggle}
          onReset={picked ? () => setPicked(null) : undefined}
        />
      </div>
    </>
  );
}
