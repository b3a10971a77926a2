import React from 'react';

import type { Frame, SweepView, TrialDetail, TrialView } from '../../../api/types';
import { Button } from '../../Button';
import type { IFollowUp } from '../../followUp/actions';
import { Glyph } from '../../Glyph';
import { trans } from '../../i18n';
import { Notice } from '../../Notice';
import { useAttempt } from '../../useAttempt';
import { Part } from './parts';

interface IMendingProps {
  detail: TrialDetail;
  sweep: SweepView;
  actions: IFollowUp;
  disabled: boolean;
}

/** The ways on from a failure. */
export function Mending({ detail, sweep, actions, disabled }: IMendingProps): JSX.Element | null {
  const { trial, to_ship: file } = detail;
  const { run, working, refusal } = useAttempt();
  if (trial.state !== 'failed') {
    return null;
  }
  const button = (work: () => Promise<unknown>) => ({
    'aria-disabled': working,
    onClick: () => run(work),
  });
  const { failed, queued } = sweep.counts;
  const cancelled = sweep.state === 'cancelled';
  return (
    <fieldset className="jp-GpuFarm-stack" disabled={disabled} aria-label={trans.__('Mend it')}>
      <div className="jp-GpuFarm-buttons">
        {file !== null && !cancelled && (
          <Button
            data-tone="accent"
            title={trans.__('Copy %1 to the workers. The code stays as it was', file)}
            {...button(() => actions.shipAndRetry(file))}
          >
            {trans.__('Ship this file and run again')}
          </Button>
        )}
        {!cancelled && (
          <Button glyph="retry" {...button(actions.retryWithNewCode)}>
            {trans.__('Run again with the code as it is now')}
          </Button>
        )}
        <Button
          glyph="code"
          title={trans.__('Run this trial here, in a console, and stop at the error')}
          {...button(() => actions.debug(trial.id))}
        >
          {trans.__('Debug')}
        </Button>
      </div>
      <p className="jp-GpuFarm-minor" role="status">
        {working && trans.__('Working…')}
        {!working &&
          cancelled &&
          trans.__('The sweep is cancelled. Resume it before you run failed trials again.')}
        {!working &&
          !cancelled &&
          trans._n(
            'Running again affects %1 trial that failed or is waiting. Finished trials keep their results.',
            'Running again affects the %1 trials that failed or are waiting. Finished trials keep their results.',
            failed + queued,
          )}
      </p>
      {refusal && <Notice level="error">{refusal.message}</Notice>}
    </fieldset>
  );
}

/** The variables of each call at the moment of a failure, the innermost first and unfolded. */
export function Locals({ frames }: { frames: Frame[] }): JSX.Element | null {
  const shown = frames.filter(frame => Object.keys(frame.variables).length > 0).reverse();
  return shown.length === 0 ? null : (
    <Part title={trans.__('Variables when it failed')}>
      {shown.map((frame, index) => (
        <details key={index} className="jp-GpuFarm-more" open={index === 0}>
          <summary>
            <Glyph name="caret" />
            {trans.__('In %1, line %2 of %3', frame.function, frame.line, frame.file)}
          </summary>
          <dl className="jp-GpuFarmView-pairs">
            {Object.entries(frame.variables).map(([name, text]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{text}</dd>
              </div>
            ))}
          </dl>
        </details>
      ))}
    </Part>
  );
}

/** Which code a trial has, once its sweep has been mended. */
export function Revision(props: { trial: TrialView; sweep: SweepView }): JSX.Element | null {
  const { trial, sweep } = props;
  return sweep.revisions < 2 ? null : (
    <p className="jp-GpuFarm-minor">
      {trans.__('Code: revision %1 of %2', trial.revision, sweep.revisions)}
    </p>
  );
}
