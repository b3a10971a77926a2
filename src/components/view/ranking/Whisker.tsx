import React from 'react';

import type { Rank } from '../../../api/types';
import type { Standing } from '../../sweeps/Standing';

const CONTENDERS = 10;

/** From a value to a percentage of the width. */
type Scale = (value: number) => number;

/**
 * One scale for all rows. It is set by the better ones, since a run that diverged would else squeeze
 * every contender into one dot. What lies beyond is drawn at the edge. With no goal, all rows count.
 */
export function whiskerScale(ranks: Rank[], isRanked = true): Scale {
  const known = ranks.filter(rank => rank.mean !== null);
  const extent = (some: Rank[], ends: (rank: Rank) => (number | null)[]) => {
    const values = some.flatMap(ends).filter(value => value !== null);
    const low = values.reduce((a, b) => Math.min(a, b), Infinity);
    return [low, values.reduce((a, b) => Math.max(a, b), -Infinity)] as const;
  };
  const [allLow, allHigh] = extent(known, rank => [rank.mean, rank.ci_low, rank.ci_high]);
  const better = known.slice(0, Math.max(2, Math.min(CONTENDERS, Math.ceil(known.length / 2))));
  const [meanLow, meanHigh] = extent(better, rank => [rank.mean]);
  const half = (known[0]?.ci_high ?? 0) - (known[0]?.ci_low ?? 0);
  const reach = (isRanked && 2 * Math.max(meanHigh - meanLow, half)) || Infinity;
  const [low, high] = [Math.max(allLow, meanLow - reach), Math.min(allHigh, meanHigh + reach)];
  return value => (high > low ? (100 * (value - low)) / (high - low) : 50);
}

interface IWhiskerProps {
  rank: Rank;
  standing: Standing | null;
  best: number | null;
  scale: Scale;
}

export function Whisker({ rank, standing, best, scale }: IWhiskerProps): JSX.Element {
  const { mean, ci_low, ci_high } = rank;
  const at = (value: number) => `${Math.min(Math.max(scale(value), 0), 100)}%`;
  const beyond = mean !== null && Math.abs(scale(mean) - 50) > 50.001;
  return (
    <svg className="jp-GpuFarmView-whisker" data-standing={standing} aria-hidden="true">
      {best !== null && <line data-best x1={at(best)} x2={at(best)} y1="0" y2="100%" />}
      {ci_low !== null && ci_high !== null && (
        <line x1={at(ci_low)} x2={at(ci_high)} y1="50%" y2="50%" />
      )}
      {mean !== null && !beyond && <circle cx={at(mean)} cy="50%" r="3.5" />}
      {beyond && (
        <svg x={at(mean)} y="50%" overflow="visible">
          <path d={scale(mean) < 0 ? 'M-4 0l7-4v8z' : 'M4 0l-7-4v8z'} />
        </svg>
      )}
    </svg>
  );
}
