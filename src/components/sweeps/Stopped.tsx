import React, { useRef, useState } from 'react';

import type { IResumption } from '../../api/resumption';
import type { SweepView } from '../../api/types';
import { Button } from '../Button';
import { Confirm } from '../Confirm';
import { hours, integer } from '../format';
import { trans } from '../i18n';

export interface IResumeProps {
  sweep: SweepView;
  disabled?: boolean;
  onResume: (change: IResumption) => void;
}

/** What stopping trials has saved, and the way to take it back. */
export function Stopped({ sweep, disabled, onResume }: IResumeProps): JSX.Element | null {
  const { counts, saved_hours, kind } = sweep;
  const [confirming, setConfirming] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  if (counts.stopped === 0) {
    return null;
  }
  const n = counts.stopped;
  const saved = saved_hours === null ? null : hours(saved_hours, kind);
  const warning = [
    trans._n(
      '%2 trial was stopped early to save time. It will run to its end.',
      '%2 trials were stopped early to save time. They will run to their end.',
      n,
      integer(n),
    ),
    saved && trans.__('That uses the %1 that were saved, or more.', saved),
  ];
  return (
    <div className="jp-GpuFarm-stack" role="group" aria-label={trans.__('Stopped trials')}>
      <div className="jp-GpuFarm-allowance">
        <span title={trans.__('An estimate from the trials that ran to their end')}>
          {saved
            ? trans.__('About %1 saved by stopping early', saved)
            : trans._n('%2 trial stopped early', '%2 trials stopped early', n, integer(n))}
        </span>
        <Button
          ref={opener}
          disabled={disabled}
          aria-expanded={confirming}
          onClick={() => setConfirming(!confirming)}
        >
          {trans.__('Run the stopped trials…')}
        </Button>
      </div>
      {confirming && (
        <Confirm
          harmless
          question={trans.__('Run the stopped trials of %1?', sweep.name)}
          warning={warning.filter(Boolean).join(' ')}
          verb={trans._n('Run %2 trial', 'Run %2 trials', n, integer(n))}
          onConfirm={() => onResume({ stopped: true })}
          onClose={() => {
            setConfirming(false);
            opener.current?.focus();
          }}
        />
      )}
    </div>
  );
}
