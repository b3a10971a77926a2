import React from 'react';

import type { Leaderboard } from '../../../api/types';
import { Button } from '../../Button';
import { trans } from '../../i18n';
import { Notice } from '../../Notice';
import { figuresOf, Verdict } from '../../sweeps/Standing';
import { brief } from '../values';

interface IWinnerProps {
  leaders: Leaderboard;
  /** Absent where no trial can be added. */
  onAddSeeds?: () => void;
}

/** Which setting wins, whether to trust it, and what else its reader should know. */
export function Winner({ leaders, onAddSeeds }: IWinnerProps): JSX.Element {
  const { ranks, metric, goal, headline, remarks, average_over } = leaders;
  if (ranks.every(rank => rank.mean === null)) {
    return (
      <Notice level="info">
        {trans.__('No trial has given a usable number for %1. Choose another metric.', metric)}
      </Notice>
    );
  }
  const best = goal === null || leaders.best === null ? undefined : ranks[leaders.best];
  const what =
    goal === 'maximize' ? trans.__('Highest mean %1', metric) : trans.__('Lowest mean %1', metric);
  return (
    <section
      className="jp-GpuFarmView-winner"
      data-trust={headline?.trust}
      aria-label={trans.__('Verdict')}
    >
      {best && best.mean !== null && (
        <div className="jp-GpuFarmView-best">
          <div className="jp-GpuFarm-minor">
            {average_over.length ? trans.__('%1, over %2', what, average_over.join(', ')) : what}
          </div>
          <div className="jp-GpuFarmView-figure">
            {figuresOf(ranks)(best.mean)}
            {best.ci_high !== null && (
              <span title={trans.__('95% interval of the mean')}>
                {' ± '}
                {Number((best.ci_high - best.mean).toPrecision(2))}
              </span>
            )}
          </div>
          <div className="jp-GpuFarmView-label" title={best.label}>
            {best.sweep && `${best.sweep}: `}
            {brief(best.label)}
          </div>
        </div>
      )}
      <div className="jp-GpuFarmView-reasons">
        <Verdict leaders={leaders} />
        {remarks.map(text => (
          <p key={text} className="jp-GpuFarm-minor">
            {text}
          </p>
        ))}
      </div>
      {headline?.wants_seeds && onAddSeeds && (
        <div className="jp-GpuFarm-buttons">
          <Button onClick={onAddSeeds}>{trans.__('Add seeds to find out…')}</Button>
        </div>
      )}
    </section>
  );
}
