import React, { useMemo } from 'react';

import type { Leaderboard, Matrix, SweepView } from '../../../api/types';
import { trans } from '../../i18n';
import { likelyGoal } from '../../launch/draft';
import { Empty } from '../../Notice';
import { Awaited, Choice } from '../controls';
import { type IPaneProps, useFetched } from '../pane';
import type { Goal, IPlace } from '../place';

interface IRanking {
  metric: string;
  goal: Goal;
  leaders: Leaderboard;
  problem: string | null;
  controls: JSX.Element;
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
  remarks: [],
  spread_note: null,
};

/** The user's choice, else the sweep's, else any that trials have given. */
export function rankingMetric(place: IPlace, sweep: SweepView, matrix: Matrix): string | undefined {
  const given = (name: string | null) => name !== null && matrix.metrics.includes(name);
  return [place.metric, sweep.metric, 'value'].find(given) ?? matrix.metrics[0];
}

/** All configurations in order, by the metric and the direction that the panes share. */
export function useRanking({ client, sweep, matrix, place, go, revision }: IPaneProps): IRanking {
  const chosen = rankingMetric(place, sweep, matrix);
  const wanted =
    (chosen === place.metric ? place.goal : null) ??
    (chosen === sweep.metric ? sweep.goal : null) ??
    likelyGoal(chosen ?? '');
  const load = useMemo(
    () =>
      chosen ? async () => ({ leaders: await client.ranking(chosen, wanted), goal: wanted }) : null,
    [client, chosen, wanted],
  );
  const { data, problem } = useFetched(load, revision);

  let lack = null;
  if (!chosen) {
    lack = <NoResults sweep={sweep} />;
  } else if (!data) {
    lack = <Awaited problem={problem} />;
  }
  const controls = (
    <>
      <Choice
        label={trans.__('Metric')}
        value={chosen ?? ''}
        options={matrix.metrics}
        onChange={name => go({ metric: name, goal: null })}
      />
      <Choice
        label={trans.__('Best is')}
        value={wanted}
        options={[
          ['maximize', trans.__('Highest')],
          ['minimize', trans.__('Lowest')],
        ]}
        onChange={value => go({ metric: chosen, goal: value })}
      />
    </>
  );
  // Until the new figures come, the old ones keep their own name and direction.
  const { leaders = NO_LEADERS, goal = wanted } = data ?? {};
  return { leaders, metric: leaders.metric ?? '', goal, problem, controls, lack };
}

function NoResults({ sweep: { counts } }: { sweep: SweepView }): JSX.Element {
  if (counts.done > 0) {
    return (
      <Empty title={trans.__('The trials gave no number to rank by')}>
        {trans.__('Return a number or a dict of numbers, or call gf.report().')}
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
