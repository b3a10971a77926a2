import React, { useState } from 'react';

import type { FarmClient } from '../../api/client';
import type { IResumption } from '../../api/resumption';
import type { SweepView } from '../../api/types';
import { Button } from '../Button';
import { Glyph } from '../Glyph';
import { trans } from '../i18n';
import { Notes, Notice } from '../Notice';
import type { IShell } from '../shell';
import { useAttempt } from '../useAttempt';
import { Name } from '../view/grid/names';
import { Actions } from './Actions';
import { Best } from './Best';
import { Budget } from './Budget';
import { Leaders } from './Leaders';
import { StateBadge, Status } from './Status';
import { Stopped } from './Stopped';
import { useLeaders } from './useLeaders';

export interface ISweepProps {
  client: FarmClient;
  shell: IShell;
  sweep: SweepView;
  stale: boolean;
  /** Leaves out the winner. To rank an old sweep, the server must read all of it. */
  unranked?: boolean;
}

const LEADERS_SHOWN = 5;

export function SweepRow(props: ISweepProps): JSX.Element {
  const { client, shell, sweep, stale, unranked } = props;
  const { name } = sweep;
  const [open, setOpen] = useState(false);
  const { run, refusal } = useAttempt();
  const onResume = (change: IResumption) => run(() => client.act(name, 'resume', change));
  return (
    <li className="jp-GpuFarm-sweep jp-GpuFarm-stack" aria-label={name}>
      <div className="jp-GpuFarm-sweepHead">
        {' '}
        <button
          type="button"
          className="jp-GpuFarm-toggle"
          aria-expanded={open}
          title={
            open
              ? trans.__('%1: hide the leaderboard', name)
              : trans.__('%1: show the leaderboard', name)
          }
          onClick={() => setOpen(!open)}
        >
          <Glyph name="caret" />
          <strong className="jp-GpuFarm-fill">
            <Name text={name} />
          </strong>
          <StateBadge sweep={sweep} />
        </button>
        <Button
          glyph="copy"
          title={trans.__('Clone and edit')}
          disabled={stale}
          onClick={() => run(() => shell.cloneSweep(name))}
        />
        <Button
          glyph="open"
          aria-label={trans.__('Open')}
          title={trans.__('Open its curves, trials and logs in a tab')}
          onClick={() => shell.openSweep(name)}
        />
      </div>
      {sweep.description && (
        <p className="jp-GpuFarm-description" data-brief={!open} title={sweep.description}>
          {sweep.description}
        </p>
      )}
      {!open && !unranked && sweep.state === 'finished' && sweep.goal && <Best {...props} />}
      <Status sweep={sweep} brief={!open} onOpenTrial={trial => shell.openSweep(name, trial)} />
      <Budget sweep={sweep} disabled={stale} onResume={onResume} />
      <Stopped sweep={sweep} disabled={stale} onResume={onResume} />
      <Actions
        sweep={sweep}
        disabled={stale}
        onAction={action => run(() => client.act(name, action))}
        onNewCode={() => run(() => shell.retryWithNewCode(name))}
      />
      {refusal && <Notice level="error">{refusal.message}</Notice>}
      {open && <Results {...props} />}
    </li>
  );
}

function Results({ client, sweep, stale }: ISweepProps): JSX.Element {
  const { leaders, problem } = useLeaders(client, sweep, stale);
  return (
    <>
      {problem && !stale && <Notice level="error">{problem}</Notice>}
      {leaders && <Leaders leaders={leaders} sweep={sweep} limit={LEADERS_SHOWN} />}
      <Notes notes={sweep.notes.filter(note => note.level === 'info')} />
      <p className="jp-GpuFarm-minor" title={sweep.path}>
        {trans.__('In Python:')}{' '}
        <span className="jp-GpuFarm-code jp-GpuFarm-snippet">
          gf.get({JSON.stringify(sweep.name)})
        </span>
      </p>
    </>
  );
}
