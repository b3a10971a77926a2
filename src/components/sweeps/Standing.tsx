import React from 'react';

import type { Rank } from '../../api/types';
import { trans } from '../i18n';

/** How a configuration compares with the leader. A spoiled one has a seed that failed. */
export type Standing = 'best' | 'close' | 'behind' | 'unknown' | 'withheld' | 'spoiled' | 'stopped';

/** A name for what the server found. Null without a result. */
export function standingOf(rank: Rank, place: number): Standing | null {
  if (rank.stopped !== null) {
    return 'stopped';
  }
  if (rank.mean === null) {
    return null;
  }
  // The server made no comparison, so not even the first is the best. Its verdict says why.
  if (rank.tied === null) {
    return !rank.whole ? 'spoiled' : rank.n > 1 ? 'withheld' : 'unknown';
  }
  if (place === 0) {
    return 'best';
  }
  return rank.tied ? 'close' : 'behind';
}

export function StandingBadge({ rank, place }: { rank: Rank; place: number }): JSX.Element | null {
  const standing = standingOf(rank, place);
  const words: Record<Standing, string> = {
    best: trans.__('Best'),
    close: trans.__('Could be best'),
    spoiled: trans.__('Lost a seed'),
    behind: trans.__('Behind'),
    unknown: trans.__('Too few seeds'),
    withheld: trans.__('No verdict'),
    stopped: trans.__('Stopped'),
  };
  const test =
    rank.p_value === null || place === 0
      ? undefined
      : trans.__('Corrected p-value: %1', Number(rank.p_value.toPrecision(2)));
  return (
    standing && (
      <span className="jp-GpuFarm-standing" data-standing={standing} title={rank.stopped ?? test}>
        {words[standing]}
      </span>
    )
  );
}
