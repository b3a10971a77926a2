import React, { type CSSProperties } from 'react';

import type { Leaderboard, Rank, SweepView } from '../../api/types';
import { Glyph } from '../Glyph';
import { trans } from '../i18n';
import { brief } from '../view/values';
import {
  countWords,
  figuresOf,
  revisionWords,
  StandingBadge,
  Verdict,
  whyIncomplete,
} from './Standing';

interface ILeadersProps {
  leaders: Leaderboard;
  sweep: SweepView;
  limit?: number;
}

/** The first configurations, each with its mean and 95% interval on one shared scale. */
export function Leaders({ leaders, sweep, limit }: ILeadersProps): JSX.Element {
  const ranks = leaders.ranks.slice(0, limit);
  if (!leaders.ranks.some(rank => rank.mean !== null)) {
    return <p className="jp-GpuFarm-minor">{whyEmpty(leaders, sweep)}</p>;
  }
  const ends = ranks
    .flatMap(rank => [rank.mean, rank.ci_low, rank.ci_high])
    .filter(x => x !== null);
  const low = Math.min(...ends);
  const span = Math.max(...ends) - low;
  const place = (value: number) => (span ? (100 * (value - low)) / span : 50);
  const { goal, metric, average_over } = leaders;
  // The sweep's notes are shown beside this, and may say the same.
  const remarks = leaders.remarks.filter(text => !sweep.notes.some(note => note.text === text));
  const figure = figuresOf(leaders.ranks);
  const letters = Math.max(6, ...ends.map(end => figure(end).length));
  return (
    <div className="jp-GpuFarm-leaders" style={{ '--gf-letters': letters } as CSSProperties}>
      <div className="jp-GpuFarm-line jp-GpuFarm-minor">
        <strong className="jp-GpuFarm-fill">{goalWords(goal, metric)}</strong>
        <span className="jp-GpuFarm-fixed">{trans.__('mean, 95% interval')}</span>
      </div>
      {average_over.length > 0 && (
        <p className="jp-GpuFarm-minor">{trans.__('Averaged over %1', average_over.join(', '))}</p>
      )}
      <ol aria-label={trans.__('Leaderboard')}>
        {ranks.map((rank, index) => (
          <li key={index}>
            <span className="jp-GpuFarm-place jp-GpuFarm-minor">
              {goal !== null && rank.mean !== null && index + 1}
            </span>
            <span className="jp-GpuFarm-code jp-GpuFarm-config" title={rank.label}>
              {brief(rank.label) || trans.__('defaults')}{' '}
              <StandingBadge rank={rank} place={index} leaders={leaders} />
            </span>
            <strong className="jp-GpuFarm-mean">{rank.mean !== null && figure(rank.mean)}</strong>
            <Whisker rank={rank} place={place} />
            <span className="jp-GpuFarm-interval jp-GpuFarm-minor">
              {rank.ci_low !== null &&
                trans.__('%1 to %2', figure(rank.ci_low), figure(rank.ci_high))}
            </span>
            <span
              className="jp-GpuFarm-seeds jp-GpuFarm-minor"
              title={rank.whole ? undefined : whyIncomplete()}
            >
              {!rank.whole && <Glyph name="warning" />}
              {countWords(rank)}
            </span>
            {(rank.stopped || rank.revisions.length > 0) && (
              <span className="jp-GpuFarm-why jp-GpuFarm-minor">
                {[rank.stopped, revisionWords(rank)].filter(Boolean).join(' · ')}
              </span>
            )}
          </li>
        ))}
      </ol>
      <Verdict leaders={leaders} />
      {goal === null && (
        <p className="jp-GpuFarm-minor">{trans.__("Choose what is best in the sweep's tab.")}</p>
      )}
      {remarks.map(text => (
        <p key={text} className="jp-GpuFarm-minor">
          {text}
        </p>
      ))}
    </div>
  );
}

/** Such as "Lowest loss". With no goal, only the metric. */
export function goalWords(goal: SweepView['goal'], name: string | null): string {
  if (goal === null) {
    return name ?? '';
  }
  return goal === 'maximize' ? trans.__('Highest %1', name) : trans.__('Lowest %1', name);
}

function whyEmpty({ metric }: Leaderboard, { counts }: SweepView): string {
  if (counts.done === 0) {
    return trans.__('No trial is done, so there is nothing to rank.');
  }
  return metric === null
    ? trans.__("No metric was chosen, so none is the best. Choose one in the sweep's tab.")
    : trans.__('No trial has given a usable number for %1.', metric);
}

function Whisker({ rank, place }: { rank: Rank; place: (value: number) => number }): JSX.Element {
  const { mean, ci_low, ci_high } = rank;
  return (
    <svg className="jp-GpuFarm-whisker" aria-hidden="true">
      <rect y="45%" width="100%" height="1" />
      {ci_low !== null && ci_high !== null && (
        <line x1={`${place(ci_low)}%`} x2={`${place(ci_high)}%`} y1="50%" y2="50%" />
      )}
      {mean !== null && <circle cx={`${place(mean)}%`} cy="50%" r="3.5" />}
    </svg>
  );
}
