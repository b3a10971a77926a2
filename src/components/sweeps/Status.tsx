import React from 'react';

import type { Failure, SweepView } from '../../api/types';
import { duration, integer } from '../format';
import { Glyph, type GlyphName } from '../Glyph';
import { trans } from '../i18n';
import { Notes, Notice } from '../Notice';
import { Progress } from './Progress';
import { Spending } from './Spending';
import { Unattended } from './Unattended';

const CAUSES_SHOWN = 3;

export function StateBadge({ sweep }: { sweep: SweepView }): JSX.Element {
  let glyph: GlyphName = sweep.state === 'finished' ? 'done' : sweep.state;
  let word = {
    running: trans.__('running'),
    paused: trans.__('paused'),
    finished: trans.__('finished'),
    cancelled: trans.__('cancelled'),
  }[sweep.state];
  if (sweep.state === 'finished' && sweep.counts.failed > 0) {
    [glyph, word] = sweep.counts.done > 0 ? ['warning', word] : ['failed', trans.__('failed')];
  }
  return (
    <span className="jp-GpuFarm-badge">
      <Glyph name={glyph} />
      {word}
    </span>
  );
}

interface IStatusProps {
  sweep: SweepView;
  /** Shows a trial, where there is a place for that. */
  onOpenTrial?: (trial: string) => void;
  /** Whether room is short. */
  brief?: boolean;
}

/** How far a sweep is, what it has cost, and all that is wrong with it. */
export function Status({ sweep, onOpenTrial, brief }: IStatusProps): JSX.Element {
  const { seconds_left } = sweep;
  return (
    <>
      <Progress counts={sweep.counts} />
      <div className="jp-GpuFarm-spending jp-GpuFarm-minor">
        <Spending sweep={sweep} />
        {(sweep.state === 'running' || sweep.state === 'paused') && seconds_left !== null && (
          <span title={trans.__('An estimate from the trials that have ended')}>
            {trans.__('about %1 left', duration(seconds_left))}
          </span>
        )}
      </div>
      <Unattended sweep={sweep} brief={brief} />
      {sweep.reason && (
        <Notice level={sweep.state === 'paused' ? 'warning' : 'info'}>{sweep.reason}</Notice>
      )}
      <Notes notes={sweep.notes.filter(note => note.level === 'warning')} />
      {sweep.failures.length > 0 && <Failures sweep={sweep} onOpenTrial={onOpenTrial} />}
    </>
  );
}

function Failures({ sweep: { failures }, onOpenTrial }: IStatusProps): JSX.Element {
  const rest = failures.slice(CAUSES_SHOWN);
  const list = (some: Failure[]) =>
    some.map(failure => (
      <div key={failure.trial} className="jp-GpuFarm-notice" data-level="error">
        <Glyph name="failed" />
        <div>
          <strong>
            {trans._n('%2 trial failed', '%2 trials failed', failure.count, integer(failure.count))}
          </strong>
          <span className="jp-GpuFarm-code jp-GpuFarm-cause" title={failure.message}>
            {failure.message}
          </span>
          {onOpenTrial && (
            <button
              type="button"
              className="jp-GpuFarm-link"
              onClick={() => onOpenTrial(failure.trial)}
            >
              {trans.__('See why, and mend it')}
            </button>
          )}
        </div>
      </div>
    ));
  return (
    <>
      {list(failures.slice(0, CAUSES_SHOWN))}
      {rest.length > 0 && (
        <details className="jp-GpuFarm-more">
          <summary>
            <Glyph name="caret" />
            {trans._n('%1 other error', '%1 other errors', rest.length)}
          </summary>
          <div className="jp-GpuFarm-stack">{list(rest)}</div>
        </details>
      )}
    </>
  );
}
