import React, { memo, useRef, useSyncExternalStore } from 'react';

import type { SweepClient } from '../../api/sweepClient';
import type { ISweepState, SweepModel } from '../../api/sweepModel';
import type { SweepView } from '../../api/types';
import { trans } from '../i18n';
import { Empty, Notice } from '../Notice';
import { useKeptFocus } from '../useKeptFocus';
import { Awaited } from './controls';
import { CurvesPane } from './curves/CurvesPane';
import { Header } from './Header';
import { MatrixPane } from './MatrixPane';
import { type IPaneProps, type IViewActions, useFetched } from './pane';
import { type Pane, PANES, type Place } from './place';
import { HeatPane } from './ranking/HeatPane';
import { LeaderboardPane } from './ranking/LeaderboardPane';
import { SearchPane } from './search/SearchPane';
import { Tabs } from './Tabs';
import { TimelinePane } from './timeline/TimelinePane';
import { TrialPanel } from './trial/TrialPanel';
import { TrialsPane } from './trials/TrialsPane';

export interface ISweepPageProps {
  client: SweepClient;
  model: SweepModel;
  place: Place;
  actions: IViewActions;
}

const COMPONENTS: Record<Pane, (props: IPaneProps) => JSX.Element> = {
  leaderboard: LeaderboardPane,
  search: SearchPane,
  curves: CurvesPane,
  heatmap: HeatPane,
  matrix: MatrixPane,
  timeline: TimelinePane,
  trials: TrialsPane,
};

/** A pane that stays at rest is not drawn again. */
const Resting = memo(
  function Resting({ pane, ...props }: IPaneProps & { pane: Pane }) {
    const Component = COMPONENTS[pane];
    return <Component {...props} />;
  },
  (before, now) => before.place.pane !== now.pane && now.place.pane !== now.pane,
);

/** The sweep view: which setting wins, and can it be trusted? */
export function SweepPage(props: ISweepPageProps): JSX.Element {
  const { client, model } = props;
  const state = useSyncExternalStore(model.subscribe, model.get);
  const { sweep, problem, gone } = state;
  const root = useKeptFocus<HTMLDivElement>();
  return (
    <div ref={root} className="jp-GpuFarm jp-GpuFarmView" data-stale={problem !== null}>
      {problem && (
        <Notice level="error">
          <strong>{trans.__('Not connected.')} </strong>
          {problem}{' '}
          {sweep
            ? trans.__('Trying again; the figures below may be out of date.')
            : trans.__('Trying again.')}
        </Notice>
      )}
      {gone && (
        <Empty title={trans.__('There is no sweep called "%1"', client.name)}>
          {trans.__('It has been deleted, or its folder has moved. You can close this tab.')}
        </Empty>
      )}
      {!sweep && !gone && !problem && <Awaited problem={null} />}
      {sweep && <Body key={sweep.created} {...props} sweep={sweep} state={state} />}
    </div>
  );
}

function Body(props: ISweepPageProps & { sweep: SweepView; state: ISweepState }): JSX.Element {
  const { client, sweep, state, actions } = props;
  const { go, subscribe, get } = props.place;
  const wanted = useSyncExternalStore(subscribe, get);
  const panes = PANES.filter(pane => pane !== 'search' || sweep.search);
  const place = panes.includes(wanted.pane) ? wanted : { ...wanted, pane: PANES[0] };
  const body = useRef<HTMLDivElement>(null);
  const awake = state.active && state.problem === null;
  const pace = (on: boolean) => ({
    revision: on ? state.revision : null,
    beat: on ? state.beat : null,
  });
  // A running trial can begin to report another metric at any time.
  const version = place.pane === 'curves' ? pace(awake).beat : pace(awake).revision;
  const { data: matrix, problem } = useFetched(client.matrix, version);
  const shared = matrix && { client, sweep, matrix, place, go, actions };
  const close = () => {
    const find = (selector: string) => body.current?.querySelector<HTMLElement>(selector);
    (find('[data-current=true] [role=grid]') ?? find('[role=tab][aria-selected=true]'))?.focus();
    go({ trial: null });
  };
  return (
    <>
      <Header
        sweep={sweep}
        disabled={!awake}
        onResume={actions.resume}
        onTrial={trial => go({ trial })}
      />
      {shared ? (
        <div
          ref={body}
          className="jp-GpuFarmView-body"
          onKeyDown={({ key, target }) => {
            if (key === 'Escape' && place.trial && !(target instanceof HTMLInputElement)) {
              close();
            }
          }}
        >
          <Tabs panes={panes} current={place.pane} onChange={pane => go({ pane })}>
            {pane => <Resting pane={pane} {...shared} {...pace(awake && pane === place.pane)} />}
          </Tabs>
          {place.trial && (
            <TrialPanel {...shared} {...pace(awake)} id={place.trial} onClose={close} />
          )}
        </div>
      ) : (
        <Awaited problem={problem} />
      )}
    </>
  );
}
