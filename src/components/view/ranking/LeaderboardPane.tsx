import React from 'react';

import { trans } from '../../i18n';
import { Spread } from '../../sweeps/Spread';
import { Bar } from '../controls';
import { configOf, trialOf, useConfigs } from '../grid/configs';
import type { IPaneProps } from '../pane';
import { leaderboardPicture } from '../saving/leaderboardPicture';
import { SaveChart } from '../saving/SaveChart';
import { RankRows } from './RankRows';
import { useRanking } from './useRanking';
import { Winner } from './Winner';

export function LeaderboardPane(props: IPaneProps): JSX.Element {
  const { sweep, matrix, place, go, revision, actions } = props;
  const { leaders, problem, controls, notice, lack } = useRanking(props);
  const configs = useConfigs(matrix);
  return (
    lack ?? (
      <>
        <Bar problem={problem}>
          {controls}
          <SaveChart
            name={`${sweep.name}-leaderboard`}
            draw={() => leaderboardPicture(leaders, configs)}
          />
        </Bar>
        {notice}
        <Winner leaders={leaders} onAddSeeds={revision === null ? undefined : actions.addSeeds} />
        <Spread leaders={leaders} />
        <RankRows
          {...{ leaders, configs }}
          label={trans.__('Leaderboard')}
          open={configOf(matrix, place.trial)}
          onOpen={config => go({ trial: trialOf(matrix, config) })}
        />
      </>
    )
  );
}
