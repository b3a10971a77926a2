import React, { type KeyboardEvent, useRef, useState } from 'react';

import { Button } from '../Button';
import { hours, money } from '../format';
import { trans } from '../i18n';
import { TextField } from '../launch/Field';
import type { IResumeProps } from './Stopped';

/** How much of its budget a sweep has used, and the way to give it more. */
export function Budget({ sweep, disabled, onResume }: IResumeProps): JSX.Element | null {
  const { budget, usage, kind, state } = sweep;
  const [typed, setTyped] = useState<string | null>(null);
  const opener = useRef<HTMLButtonElement>(null);
  if (!budget) {
    return null;
  }
  const active = state === 'running' || state === 'paused';
  const percent = Math.round((100 * usage.held_hours) / budget.max_gpu_hours);
  const more = Number(typed);
  const sound = Number.isFinite(more) && more > 0;
  // On top of what is used, if trials that were running have taken it past the budget.
  const total = Number((Math.max(budget.max_gpu_hours, usage.held_hours) + more).toPrecision(6));
  const price = usage.cost && usage.held_hours ? usage.cost / usage.held_hours : null;
  const close = () => {
    setTyped(null);
    opener.current?.focus();
  };
  const give = () => {
    if (sound) {
      close();
      onResume({ max_gpu_hours: total });
    }
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'Escape') {
      close();
    } else if (event.key === 'Enter' && event.target instanceof HTMLInputElement) {
      event.preventDefault(); // or it would press the button that the focus goes back to
      give();
    }
  };
  return (
    <div className="jp-GpuFarm-stack" role="group" aria-label={trans.__('Budget')}>
      <div className="jp-GpuFarm-allowance">
        <span>{trans.__('%1 of %2 used', `${percent}%`, hours(budget.max_gpu_hours, kind))}</span>
        {active && (
          <Button
            ref={opener}
            disabled={disabled}
            data-tone={budget.spent ? 'accent' : undefined}
            aria-expanded={typed !== null}
            onClick={() => setTyped(typed === null ? String(budget.max_gpu_hours) : null)}
          >
            {trans.__('Raise the budget…')}
          </Button>
        )}
      </div>
      {active && typed !== null && (
        <div className="jp-GpuFarm-inset" onKeyDown={onKeyDown}>
          <TextField
            autoFocus
            label={kind === 'gpu' ? trans.__('More GPU-hours') : trans.__('More slot-hours')}
            placeholder=""
            value={typed}
            hint={
              trans.__('%1 in all', hours(total, kind)) +
              (price ? ` · ${money(total * price)}` : '')
            }
            error={sound ? undefined : trans.__('Type a number above 0.')}
            onChange={setTyped}
          >
            <Button data-tone="accent" aria-disabled={!sound} onClick={give}>
              {state === 'paused' ? trans.__('Raise and resume') : trans.__('Raise')}
            </Button>
          </TextField>
        </div>
      )}
    </div>
  );
}
