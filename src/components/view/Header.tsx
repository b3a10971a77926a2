import React from 'react';

import type { Failure, SearchView } from '../../api/types';
import { duration, integer } from '../format';
import { Glyph } from '../Glyph';
import { trans } from '../i18n';
import { Notes, Notice } from '../Notice';
import { Budget } from '../sweeps/Budget';
import { Progress } from '../sweeps/Progress';
import { Spending } from '../sweeps/Spending';
import { StateBadge } from '../sweeps/Status';
import { type IResumeProps, Stopped } from '../sweeps/Stopped';
import { Unattended } from '../sweeps/Unattended';
import { Name } from './grid/names';

interface IHeaderProps extends IResumeProps {
  onTrial: (trial: string) => void;
}

/** How far the sweep is, what it has cost, and all that is wrong with it. */
export function Header({ onTrial, ...props }: IHeaderProps): JSX.Element {
  const { sweep } = props;
  const { seconds_left, counts } = sweep;
  const warnings = sweep.notes.filter(note => note.level === 'warning');
  const total = integer(counts.total);
  return (
    <header className="jp-GpuFarmView-header">
      <div>
        <div className="jp-GpuFarm-line">
          <h2 aria-label={sweep.name}>
            <Name text={sweep.name} />
          </h2>
          <StateBadge sweep={sweep} />
        </div>
        <p className="jp-GpuFarm-minor">
          <span title={sweep.path}>
            {trans._n(
              '%2 trial of %3 on %4',
              '%2 trials of %3 on %4',
              counts.total,
              total,
              sweep.code,
              sweep.profile,
            )}
          </span>
          {sweep.search && ` · ${searchWords(sweep.search)}`}
          {sweep.revisions > 1 && ` · ${trans.__('%1 revisions of the code', sweep.revisions)}`}
          {' · '}
          <Spending sweep={sweep} />
          {sweep.state === 'running' &&
            seconds_left !== null &&
            ` · ${trans.__('about %1 left', duration(seconds_left))}`}
        </p>
        {sweep.description && (
          <p className="jp-GpuFarm-minor jp-GpuFarm-fill" title={sweep.description}>
            {sweep.description}
          </p>
        )}
      </div>
      <Progress counts={counts} />
      <Unattended sweep={sweep} />
      {(sweep.budget || counts.stopped > 0) && (
        <div className="jp-GpuFarmView-allowances">
          <Budget {...props} />
          <Stopped {...props} />
        </div>
      )}
      {(sweep.reason || warnings.length + sweep.failures.length > 0) && (
        <div
          className="jp-GpuFarmView-troubles"
          role="group"
          aria-label={trans.__('Notices')}
          tabIndex={0}
        >
          {sweep.reason && (
            <Notice level={sweep.state === 'paused' ? 'warning' : 'info'}>{sweep.reason}</Notice>
          )}
          {sweep.failures.map(failure => (
            <Cause key={failure.trial} failure={failure} onTrial={onTrial} />
          ))}
          <Notes notes={warnings} />
        </div>
      )}
    </header>
  );
}

function searchWords({ method, drawn, samples }: SearchView): string {
  const name = { random: trans.__('random'), sobol: 'Sobol', tpe: 'TPE' }[method];
  return drawn < samples
    ? trans.__('%1 search, %2 of %3 configurations chosen', name, integer(drawn), integer(samples))
    : trans.__('%1 search', name);
}

function Cause(props: { failure: Failure; onTrial: IHeaderProps['onTrial'] }): JSX.Element {
  const { count, message, trial } = props.failure;
  return (
    <button
      type="button"
      className="jp-GpuFarm-notice"
      data-level="error"
      title={message}
      onClick={() => props.onTrial(trial)}
    >
      <Glyph name="failed" />
      <strong>{trans._n('%2 trial failed', '%2 trials failed', count, integer(count))}</strong>
      <span className="jp-GpuFarm-fill jp-GpuFarm-code">{message}</span>
      <u>{count === 1 ? trans.__('Show it') : trans.__('Show one')}</u>
    </button>
  );
}
