import React, { type ReactNode, useRef, useState } from 'react';

import type { SweepAction } from '../../api/client';
import type { Counts, SweepView } from '../../api/types';
import { Button } from '../Button';
import { Confirm } from '../Confirm';
import { integer } from '../format';
import { trans } from '../i18n';

interface IActionsProps {
  sweep: SweepView;
  disabled?: boolean;
  onAction: (action: SweepAction) => void;
  /** Given where the code can be read again. */
  onNewCode?: () => void;
  /** More buttons, for the same row. */
  children?: ReactNode;
}

export function cancelWarning({ running, queued, done }: Counts): string {
  const kills = trans._n(
    'kills %2 running trial',
    'kills %2 running trials',
    running,
    integer(running),
  );
  const drops = trans._n(
    'drops %2 queued trial',
    'drops %2 queued trials',
    queued,
    integer(queued),
  );
  let effect = trans.__('Cancelling ends this sweep.');
  if (running && queued) {
    effect = trans.__('Cancelling %1 and %2.', kills, drops);
  } else if (running || queued) {
    effect = trans.__('Cancelling %1.', running ? kills : drops);
  }
  const kept = trans._n(
    'The %2 result so far will be kept.',
    'The %2 results so far will be kept.',
    done,
    integer(done),
  );
  return done ? `${effect} ${kept}` : effect;
}

/** Whether it was cancelled with trials left to run. */
export function isResumable({ state, counts }: SweepView): boolean {
  return state === 'cancelled' && counts.cancelled > 0;
}

export function retryLabel(failed: number): string {
  return trans.__('Retry %1 failed (old code)', integer(failed));
}

/** The buttons that apply to a sweep in its present state. */
export function Actions(props: IActionsProps): JSX.Element | null {
  const { sweep, disabled, onAction, onNewCode, children } = props;
  const [confirming, setConfirming] = useState(false);
  const cancel = useRef<HTMLButtonElement>(null);
  const paused = sweep.state === 'paused';
  const active = paused || sweep.state === 'running';
  const retriable = sweep.counts.failed > 0 && sweep.state !== 'cancelled';
  if (confirming && !active) {
    setConfirming(false);
  }
  if (!active && !retriable && !isResumable(sweep) && !children) {
    return null;
  }

  return (
    <fieldset className="jp-GpuFarm-stack" disabled={disabled} aria-label={trans.__('Actions')}>
      <div className="jp-GpuFarm-buttons">
        {active && !sweep.budget?.spent && (
          <Button
            glyph={paused ? 'running' : 'paused'}
            title={
              paused ? undefined : trans.__('Start no more trials; let the running ones finish')
            }
            onClick={() => onAction(paused ? 'resume' : 'pause')}
          >
            {paused ? trans.__('Resume') : trans.__('Pause')}
          </Button>
        )}
        {active && (
          <Button
            ref={cancel}
            glyph="cancelled"
            aria-expanded={confirming}
            onClick={() => setConfirming(!confirming)}
          >
            {trans.__('Cancel…')}
          </Button>
        )}
        {isResumable(sweep) && (
          <Button
            glyph="running"
            title={trans.__('Run the trials that were cancelled. The results so far stay')}
            onClick={() => onAction('resume')}
          >
            {trans.__('Resume %1 cancelled', integer(sweep.counts.cancelled))}
          </Button>
        )}
        {retriable && (
          <Button
            glyph="retry"
            title={trans.__('Run the failed trials again, without any edits that you have made')}
            onClick={() => onAction('retry')}
          >
            {retryLabel(sweep.counts.failed)}
          </Button>
        )}
        {retriable && onNewCode && (
          <Button
            title={trans.__('The failed and waiting trials get your edits. Finished ones stay')}
            onClick={onNewCode}
          >
            {trans.__('Run again with the code as it is now')}
          </Button>
        )}
        {children}
      </div>
      {confirming && (
        <Confirm
          question={trans.__('Cancel %1?', sweep.name)}
          warning={cancelWarning(sweep.counts)}
          verb={trans.__('Cancel sweep')}
          onConfirm={() => onAction('cancel')}
          onClose={() => {
            setConfirming(false);
            cancel.current?.focus();
          }}
        />
      )}
    </fieldset>
  );
}
