import React, { useCallback, useMemo, useSyncExternalStore } from 'react';

import type { Comparison, IComparisonState } from '../../../api/sweepComparison';
import type { Leaderboard } from '../../../api/types';
import { Button } from '../../Button';
import { trialCount } from '../../format';
import { trans } from '../../i18n';
import { Empty, Notice } from '../../Notice';
import { StateBadge } from '../../sweeps/Status';
import { useAttempt } from '../../useAttempt';
import { useKeptFocus } from '../../useKeptFocus';
import { Awaited, Bar } from '../controls';
import { CurvesView, type LoadCurves } from '../curves/CurvesView';
import { type IConfigs, trialOf } from '../grid/configs';
import { Name } from '../grid/names';
import { useFetched } from '../pane';
import { chosenIn, type Place } from '../place';
import { GoalChoices } from '../ranking/choices';
import { RankRows } from '../ranking/RankRows';
import { Winner } from '../ranking/Winner';
import { leaderboardPicture } from '../saving/leaderboardPicture';
import { download } from '../saving/picture';
import { SaveChart } from '../saving/SaveChart';
import { Tabs } from '../Tabs';
import { common, comparedConfigs } from './configs';

interface IComparePageProps {
  comparison: Comparison;
  place: Place;
  /** Opens the tab of one sweep. */
  onOpen: (name: string, trial?: string) => void;
}

const PANES = ['leaderboard', 'curves'] as const;

/** Several sweeps on one leaderboard, and their curves in one chart. */
export function ComparePage(props: IComparePageProps): JSX.Element {
  const { comparison, onOpen } = props;
  const state = useSyncExternalStore(comparison.subscribe, comparison.get);
  const { sweeps, gone, problem } = state;
  const root = useKeptFocus<HTMLDivElement>();
  return (
    <div ref={root} className="jp-GpuFarm jp-GpuFarmView" data-stale={problem !== null}>
      {problem && (
        <Notice level="error">
          <strong>{trans.__('Not connected.')} </strong>
          {problem} {trans.__('Trying again; the figures below may be out of date.')}
        </Notice>
      )}
      <header className="jp-GpuFarmView-header jp-GpuFarmView-compared">
        <h2>{trans.__('Comparison of %1 sweeps', sweeps.length)}</h2>
        <ul>
          {comparison.names.map((name, index) => (
            <li key={name}>
              <button
                type="button"
                className="jp-GpuFarm-link"
                aria-label={trans.__('Open %1', name)}
                onClick={() => onOpen(name)}
              >
                <Name text={name} />
              </button>
              {sweeps[index] && (
                <>
                  <span className="jp-GpuFarm-minor">{trialCount(sweeps[index].counts.total)}</span>
                  <StateBadge sweep={sweeps[index]} />
                </>
              )}
            </li>
          ))}
        </ul>
      </header>
      {gone.length > 0 ? (
        <Empty title={trans.__('There is no sweep called "%1"', gone[0])}>
          {trans.__('It has been deleted, or its folder has moved. You can close this tab.')}
        </Empty>
      ) : (
        <Body {...props} state={state} />
      )}
    </div>
  );
}

function Body(props: IComparePageProps & { state: IComparisonState }): JSX.Element {
  const { comparison, state, onOpen } = props;
  const { go, subscribe, get } = props.place;
  const wanted = useSyncExternalStore(subscribe, get);
  const pane = wanted.pane === 'curves' ? 'curves' : 'leaderboard';
  const found = useFetched(comparison.matrices, pane === 'curves' ? state.beat : state.revision);
  const matrices = found.data;
  const metrics = common(matrices?.map(matrix => matrix.metrics) ?? []);
  const { metric, goal } = chosenIn(wanted, metrics);
  const isReady = matrices !== null;
  const load = useMemo(
    () => (isReady ? () => comparison.leaderboard({ metric, goal }) : null),
    [comparison, isReady, metric, goal],
  );
  const { data: leaders, problem } = useFetched(load, state.revision);
  const configs = useMemo(() => comparedConfigs(leaders?.ranks ?? []), [leaders]);
  const { run, refusal } = useAttempt();
  if (!leaders || !matrices) {
    return <Awaited problem={problem ?? found.problem} />;
  }
  const name = comparison.names.join('-vs-');
  const open = (key: number) => {
    const { sweep, config } = comparison.locate(key);
    const matrix = matrices[sweep];
    onOpen(comparison.names[sweep] ?? '', matrix && trialOf(matrix, config));
  };
  const save = async () =>
    download(await comparison.export({ metric, goal }, 'csv'), `${name}.csv`);
  const leaderboard = (
    <>
      <Bar problem={problem ?? refusal?.message}>
        <GoalChoices {...{ leaders, metrics, go }} place={{ ...wanted, metric, goal }} />
        <Button onClick={() => run(save)}>{trans.__('Export as CSV')}</Button>
        <SaveChart name={name} draw={() => leaderboardPicture(leaders, configs)} />
      </Bar>
      {leaders.guess && <Notice level="info">{leaders.guess}</Notice>}
      <Winner leaders={leaders} />
      <RankRows {...{ leaders, configs }} label={trans.__('Leaderboard')} onOpen={open} />
    </>
  );
  const curves = (
    <ComparedCurves
      {...{ comparison, leaders, configs, name }}
      reported={common(matrices.map(matrix => matrix.reported))}
      beat={pane === 'curves' ? state.beat : null}
      live={state.sweeps.some(sweep => sweep?.counts.running)}
    />
  );
  return (
    <div className="jp-GpuFarmView-body">
      <Tabs panes={PANES} current={pane} onChange={next => go({ pane: next })}>
        {each => (each === 'curves' ? curves : leaderboard)}
      </Tabs>
    </div>
  );
}

interface IComparedCurvesProps {
  comparison: Comparison;
  leaders: Leaderboard;
  configs: IConfigs;
  name: string;
  reported: string[];
  beat: number | null;
  live: boolean;
}

function ComparedCurves({ comparison, leaders, ...rest }: IComparedCurvesProps): JSX.Element {
  const { metric: by, goal, best, average_over } = leaders;
  const load = useCallback<LoadCurves>(
    async (metric, picked, singles) => {
      const keys = picked.length ? picked : comparison.leading(leaders);
      const curves = await comparison.curves(metric, keys, singles, average_over);
      return { metric, curves, best_by: goal === null || best === null ? null : by };
    },
    [comparison, leaders, by, goal, best, average_over],
  );
  if (rest.reported.length === 0) {
    return (
      <Empty title={trans.__('These sweeps have no curve in common')}>
        {trans.__(
          'Each must report a metric of the same name, as in gf.report(loss=..., step=...).',
        )}
      </Empty>
    );
  }
  return <CurvesView {...rest} load={load} preferred={by} repeats={average_over} />;
}
