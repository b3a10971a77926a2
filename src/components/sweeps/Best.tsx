import React from 'react';

import type { FarmClient } from '../../api/client';
import type { SweepView } from '../../api/types';
import { metric } from '../format';
import { trans } from '../i18n';
import { brief } from '../view/values';
import { useLeaders } from './useLeaders';

interface IBestProps {
  client: FarmClient;
  sweep: SweepView;
  stale: boolean;
}

/** The first row of a sweep's leaderboard, and how far it can be trusted. */
export function Best({ client, sweep, stale }: IBestProps): JSX.Element | null {
  const { leaders } = useLeaders(client, sweep, stale);
  const best = leaders && leaders.best !== null ? leaders.ranks[leaders.best] : undefined;
  if (!leaders || !best || best.mean === null) {
    return null;
  }
  const mean = metric(best.mean);
  return (
    <div className="jp-GpuFarm-best" role="group" aria-label={trans.__('Best result')}>
      <strong>
        {leaders.goal === 'minimize'
          ? trans.__('Lowest %1: %2', leaders.metric, mean)
          : trans.__('Highest %1: %2', leaders.metric, mean)}
      </strong>
      <div className="jp-GpuFarm-code" title={best.label}>
        {brief(best.label)}
      </div>
      {leaders.headline && (
        <div className="jp-GpuFarm-minor" title={leaders.verdict ?? undefined}>
          {leaders.headline.text}
        </div>
      )}
    </div>
  );
}
