import React from 'react';

import type { Leaderboard } from '../../../api/types';
import { trans } from '../../i18n';
import { Choice } from '../controls';
import type { IPaneProps } from '../pane';

interface IGoalProps extends Pick<IPaneProps, 'place' | 'go'> {
  leaders: Leaderboard;
  metrics: string[];
}

/** The metric and its direction. Until the user has chosen, they are those of the answer. */
export function GoalChoices({ leaders, metrics, place, go }: IGoalProps): JSX.Element {
  const metric = place.metric ?? leaders.metric ?? '';
  const goal = place.goal ?? leaders.goal;
  return (
    <>
      <Choice
        label={trans.__('Metric')}
        value={metric}
        options={metrics.includes(metric) ? metrics : [metric, ...metrics]}
        onChange={name => go({ metric: name, goal: null })}
      />
      <Choice
        label={trans.__('Best is')}
        value={goal ?? ''}
        options={[
          ...(goal ? [] : [['', trans.__('Not chosen')] as const]),
          ['maximize', trans.__('Highest')],
          ['minimize', trans.__('Lowest')],
        ]}
        onChange={value => go({ metric, goal: value || null })}
      />
    </>
  );
}

/** The repeats and the point of a curve that counts. A change is stored with the sweep at once. */
export function StoredChoices(props: IPaneProps & { leaders: Leaderboard }): JSX.Element {
  const { sweep, matrix, leaders, actions } = props;
  const { metric, goal } = leaders;
  const now = sweep.average_over;
  // No two draws of a search have the same value of a range, so none is a repeat of another.
  const drawn = matrix.space.filter(axis => axis.continuous).map(axis => axis.name);
  const axes = matrix.parameters.filter(name => !drawn.includes(name));
  const sets = [
    [],
    ...axes.map(name => [name]),
    now,
    ...axes.filter(name => !now.includes(name)).map(name => [...now, name]),
  ];
  const options = new Map(
    sets.map(set => [JSON.stringify(set), set.join(' + ') || trans.__('Seeds only')]),
  );
  const kept = trans.__('The choice is kept with the sweep, for every screen.');
  return (
    <>
      {options.size > 1 && (
        <Choice
          label={trans.__('Average over')}
          hint={`${trans.__('For folds, basins or years: they count as repeats, and are not ranked.')} ${kept}`}
          value={JSON.stringify(now)}
          options={[...options]}
          onChange={set => actions.rank({ average_over: JSON.parse(set) as string[] })}
        />
      )}
      {metric && goal && (sweep.rank_by === 'best' || matrix.reported.includes(metric)) && (
        <Choice
          label={trans.__('Score at')}
          hint={`${trans.__('Which point of its curve a trial is judged by.')} ${kept}`}
          value={sweep.rank_by}
          options={[
            ['last', trans.__('Last epoch')],
            ['best', trans.__('Best epoch')],
          ]}
          onChange={rank_by => actions.rank({ rank_by, [goal]: metric })}
        />
      )}
    </>
  );
}
