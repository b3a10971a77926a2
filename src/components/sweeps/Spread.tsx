import React from 'react';

import type { Leaderboard, Share } from '../../api/types';
import { trans } from '../i18n';

/** More parameters than this are added up into one bar. */
const MOST_PARAMETERS = 6;

function percent(share: number): string {
  return share > 0 && share < 0.005 ? '<1%' : `${Math.round(100 * share)}%`;
}

function bars(spread: Share[]): Share[] {
  const parameters = spread.filter(({ kind }) => kind === 'parameter');
  const rest = parameters.length > MOST_PARAMETERS + 1 ? parameters.splice(MOST_PARAMETERS) : [];
  const others: Share = {
    kind: 'interactions',
    name: trans._n('%1 other parameter', '%1 other parameters', rest.length),
    share: rest.reduce((sum, { share }) => sum + share, 0),
  };
  return [
    ...parameters,
    ...(rest.length ? [others] : []),
    ...spread
      .filter(({ kind }) => kind !== 'parameter')
      .map(share => ({
        ...share,
        name: share.kind === 'seed' ? trans.__('seed') : trans.__('combinations'),
      })),
  ];
}

/** Which parameters matter, and how much of the spread between trials is only the seed. */
export function Spread({ leaders }: { leaders: Leaderboard }): JSX.Element | null {
  const { spread, spread_note } = leaders;
  if (spread.length === 0) {
    return spread_note ? <p className="jp-GpuFarm-minor">{spread_note}</p> : null;
  }
  const title = trans.__('What matters');
  return (
    <div className="jp-GpuFarm-spread" role="group" aria-label={title}>
      <p className="jp-GpuFarm-minor">
        <strong>{title}</strong>{' '}
        {trans.__('How much of the variation in %1 comes from each.', leaders.metric)} {spread_note}
      </p>
      <ul>
        {bars(spread).map(({ kind, name, share }) => (
          <li key={`${kind} ${name}`} data-kind={kind}>
            <span className="jp-GpuFarm-fill" title={name}>
              {name}
            </span>{' '}
            <strong>{percent(share)}</strong>
            <div aria-hidden="true">
              <div style={{ width: `${100 * share}%` }} />
            </div>
          </li>
        ))}
      </ul>
    </div>
  );
}
