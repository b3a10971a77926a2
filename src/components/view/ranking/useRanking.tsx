import React, { useMemo } from 'react';

import type { Leaderboard, SweepView } from '../../../api/types';
import { Button } from '../../Button';
import { trans } from '../../i18n';
import { Empty, Notice } from '../../Notice';
import { goalWords } from '../../sweeps/Leaders';
import { Awaited } from '../controls';
import { type IPaneProps, useFetched } from '../pane';
import { chosenIn } from '../place';
import { GoalChoices, StoredChoices } from './choices';

interface IRanking {
  leaders: Leaderboard;
  problem: string | null;
  controls: JSX.Element;
  /** What was guessed, and the way to keep a ranking that is not the sweep's own. */
  notice: JSX.Element;
  /** What to show instead, while there is no result to rank. */
  lack: JSX.Element | null;
}

const NO_LEADERS: Leaderboard = {
  metric: null,
  ranks: [],
  tied: 0,
  verdict: null,
  spread: [],
  goal: null,
  best: null,
  average_over: [],
  at_best_epoch: false,
  remarks: [],
  spread_note: null,
  headline: null,
  guess: null,
};

/** The server's ranking: the sweep's own, or by the metric and direction that the panes share. */
export function useRanking(props: IPaneProps): IRanking {
  const { client, sweep, matrix, go, revision } = props;
  const { metric, goal } = chosenIn(props.place, matrix.metrics);
  const place = { ...props.place, metric, goal };
  const hasResults = matrix.metrics.length > 0;
  const load = useMemo(
    () => (hasResults ? () => client.ranking({ metric, goal }) : null),
    [client, hasResults, metric, goal],
  );
  const { data, problem } = useFetched(load, revision);
  const leaders = data ?? NO_LEADERS;
  let lack = null;
  if (!hasResults) {
    lack = <NoResults sweep={sweep} />;
  } else if (!data) {
    lack = <Awaited problem={problem} />;
  }
  const controls = (
    <>
      <GoalChoices {...{ leaders, place, go }} metrics={matrix.metrics} />
      <StoredChoices {...props} leaders={leaders} />
    </>
  );
  const notice = <Unkept {...props} place={place} leaders={leaders} />;
  return { leaders, problem, controls, notice, lack };
}

function Unkept(props: IPaneProps & { leaders: Leaderboard }): JSX.Element | null {
  const { sweep, leaders, place, go, actions, revision } = props;
  const { metric, goal, guess } = leaders;
  if (metric === null || (goal !== null && place.metric === null)) {
    return null;
  }
  if (goal === null) {
    return (
      <div className="jp-GpuFarmView-unkept">
        <Notice level="info">{guess ?? trans.__('Choose what is best, to get a ranking.')}</Notice>
        {(['maximize', 'minimize'] as const).map(each => (
          <Button key={each} onClick={() => go({ metric, goal: each })}>
            {goalWords(each, metric)}
          </Button>
        ))}
      </div>
    );
  }
  if (metric === sweep.metric && goal === sweep.goal) {
    return null;
  }
  const elsewhere = sweep.goal
    ? trans.__(
        'Only this tab uses this ranking. The sidebar and Python show: %1.',
        goalWords(sweep.goal, sweep.metric),
      )
    : trans.__('Only this tab uses this ranking. The sidebar and Python have none.');
  return (
    <div className="jp-GpuFarmView-unkept">
      <Notice level="info">{[guess, elsewhere].filter(Boolean).join(' ')}</Notice>
      <Button disabled={revision === null} onClick={() => actions.rank({ [goal]: metric })}>
        {trans.__('Keep this ranking')}
      </Button>
      <Button onClick={() => go({ metric: null, goal: null })}>{trans.__('Undo')}</Button>
    </div>
  );
}

function NoResults({ sweep: { counts } }: { sweep: SweepView }): JSX.Element {
  if (counts.done > 0) {
    return (
      <Empty title={trans.__('The trials gave no number to rank by')}>
        {trans.__('Have the code return a number, or print one as in "accuracy: 0.9".')}
      </Empty>
    );
  }
  return counts.running + counts.queued > 0 ? (
    <Empty title={trans.__('No results yet')}>
      {trans.__('They appear here as trials end. Curves shows the trials that are running.')}
    </Empty>
  ) : (
    <Empty title={trans.__('No results')}>{trans.__('No trial ran to its end.')}</Empty>
  );
}
