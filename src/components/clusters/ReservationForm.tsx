import React, { type FormEvent, type ReactNode, useState } from 'react';

import { Refused } from '../../api/refusal';
import type { Reservation } from '../../api/types';
import { Button } from '../Button';
import { trans } from '../i18n';
import { TextField } from '../launch/Field';
import { Notice } from '../Notice';
import { useAttempt } from '../useAttempt';

interface IReservationFormProps {
  title: string;
  verb: string;
  workers: number;
  /** In seconds. Null for a cluster that has none yet. */
  idleLimit: number | null;
  fewest: number;
  hint: string;
  /** Fields that come first. */
  children?: ReactNode;
  onSubmit: (reservation: Reservation) => Promise<unknown>;
  /** `refocus` is false if the user has moved on while waiting. */
  onClose: (refocus: boolean) => void;
}

const USUAL_MINUTES = 15;
const DAY_MINUTES = 24 * 60;

function read(workers: string, minutes: string, fewest: number): Reservation {
  if (!/^\d+$/.test(workers.trim()) || Number(workers) < fewest) {
    throw new Refused(trans.__('Give a whole number, %1 or more.', fewest), 'workers');
  }
  if (!(Number(minutes) > 0 && Number(minutes) <= DAY_MINUTES)) {
    throw new Refused(
      trans.__('Give minutes, more than 0 and at most %1.', DAY_MINUTES),
      'idle_limit',
    );
  }
  return { workers: Number(workers), idle_limit: 60 * Number(minutes) };
}

/** How many workers to keep, and for how long without a trial. */
export function ReservationForm(props: IReservationFormProps): JSX.Element {
  const { title, verb, fewest, hint, children, onSubmit, onClose } = props;
  const [typed, setTyped] = useState({
    workers: String(props.workers),
    idle_limit: String(props.idleLimit ? props.idleLimit / 60 : USUAL_MINUTES),
  });
  const { run, working, refusal, forget } = useAttempt();
  const bind = (key: keyof typeof typed) => ({
    value: typed[key],
    placeholder: '',
    error: refusal?.field === key ? refusal.message : undefined,
    onChange: (text: string) => {
      forget();
      setTyped({ ...typed, [key]: text });
    },
  });
  const submit = (event: FormEvent<HTMLFormElement>) => {
    const form = event.currentTarget;
    event.preventDefault();
    run(async () => {
      await onSubmit(read(typed.workers, typed.idle_limit, fewest));
      onClose(form.contains(document.activeElement));
    });
  };
  return (
    <form
      className="jp-GpuFarm-inset jp-GpuFarm-stack"
      aria-label={title}
      onSubmit={submit}
      onKeyDown={event => event.key === 'Escape' && onClose(true)}
    >
      {children}
      <TextField label={trans.__('Workers')} hint={hint} {...bind('workers')} />
      <TextField
        label={trans.__('Idle limit')}
        hint={trans.__('The cluster stops after this many minutes with no trial.')}
        {...bind('idle_limit')}
      />
      {refusal && !Object.hasOwn(typed, refusal.field ?? '') && (
        <Notice level="error">{refusal.message}</Notice>
      )}
      <div className="jp-GpuFarm-buttons">
        <Button type="submit" data-tone="accent" aria-disabled={working}>
          {working ? trans.__('Asking…') : verb}
        </Button>
        <Button onClick={() => onClose(true)}>{trans.__('Close')}</Button>
      </div>
    </form>
  );
}
