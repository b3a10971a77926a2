import React from 'react';

import type { Leaderboard, Rank } from '../../api/types';
import { figures, type Format } from '../format';
import { Glyph } from '../Glyph';
import { trans } from '../i18n';

/** How a configuration compares with the leader. */
export type Standing =
  'best' | 'close' | 'behind' | 'few' | 'withheld' | 'incomplete' | 'failed' | 'stopped';

/** What a standing needs to know of its leaderboard. */
export type Ranked = Pick<Leaderboard, 'goal' | 'best'>;

/** A name for what the server found. Null if there is nothing to say. */
export function standingOf(rank: Rank, place: number, { goal, best }: Ranked): Standing | null {
  if (rank.stopped !== null) {
    return 'stopped';
  }
  if (rank.mean === null) {
    return rank.whole ? null : 'failed';
  }
  if (!rank.whole || rank.n < (rank.repeats ?? 0)) {
    return 'incomplete';
  }
  if (goal === null) {
    return null;
  }
  // The server made no comparison, so not even the first is the best. Its verdict says why.
  if (rank.tied === null) {
    return rank.n > 1 ? 'withheld' : 'few';
  }
  return place === best ? 'best' : rank.tied ? 'close' : 'behind';
}

export function standingWord(standing: Standing, { repeats }: Rank): string {
  return {
    best: trans.__('Best'),
    close: trans.__('Could be best'),
    behind: trans.__('Behind'),
    few: repeats === null ? trans.__('Too few seeds') : trans.__('Too few repeats'),
    withheld: trans.__('Not compared'),
    incomplete: trans.__('Results missing'),
    failed: trans.__('No result'),
    stopped: trans.__('Stopped'),
  }[standing];
}

export function whyIncomplete(): string {
  return trans.__('Some of its trials failed, gave no usable number or have not run');
}

export function StandingBadge(props: {
  rank: Rank;
  place: number;
  leaders: Ranked;
}): JSX.Element | null {
  const { rank, place, leaders } = props;
  const standing = standingOf(rank, place, leaders);
  const test =
    rank.p_value === null
      ? undefined
      : trans.__('Corrected p-value: %1', Number(rank.p_value.toPrecision(2)));
  const lack = standing === 'incomplete' || standing === 'failed' ? whyIncomplete() : null;
  return (
    standing && (
      <span
        className="jp-GpuFarm-standing"
        data-standing={standing}
        title={rank.stopped ?? lack ?? test}
      >
        {standingWord(standing, rank)}
      </span>
    )
  );
}

const GLYPHS = { clear: 'done', close: 'warning', unknown: 'info' } as const;

/** The server's verdict under its headline. The sidebar, the widget and the tab all show this. */
export function Verdict({ leaders }: { leaders: Leaderboard }): JSX.Element {
  const { goal, metric, ranks, verdict, headline } = leaders;
  const trust = headline?.trust ?? 'unknown';
  const title = goal === null ? trans.__('Not ranked') : headline?.text;
  const sentences = [
    goal === null &&
      trans.__('Nothing says whether a high or a low %1 is better, so none is the best.', metric),
    verdict,
    goal !== null &&
      ranks[0]?.whole === false &&
      trans.__('Even the first has a trial that failed or gave no usable number.'),
  ];
  return (
    <div className="jp-GpuFarm-verdict" data-trust={trust}>
      {title && (
        <strong>
          <Glyph name={GLYPHS[trust]} />
          {title}
        </strong>
      )}
      <p>{sentences.filter(Boolean).join(' ')}</p>
    </div>
  );
}

/** Writes the figures of a leaderboard with the digits that tell its rows apart. */
export function figuresOf(ranks: Rank[]): Format {
  const [first] = ranks;
  return figures(
    ranks.map(rank => rank.mean),
    [first?.ci_low ?? null, first?.ci_high ?? null],
  );
}

/** Such as "3 of 5 seeds". With `average_over` it counts the repeats. */
export function countWords({ n, seeds, repeats }: Rank): string {
  return repeats === null
    ? trans._n('%2 of %1 seed', '%2 of %1 seeds', seeds, n)
    : trans._n('%2 of %1 repeat', '%2 of %1 repeats', repeats, n);
}

/** Which versions of the code gave its results. Empty if the sweep has had only one. */
export function revisionWords({ revisions }: Rank): string {
  const n = revisions.length;
  return n ? trans._n('code revision %2', 'code revisions %2', n, revisions.join('+')) : '';
}
