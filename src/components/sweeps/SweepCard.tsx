import React, { type ReactNode } from 'react';

import type { SweepAction } from '../../api/client';
import type { IResumption } from '../../api/resumption';
import type { SweepDetail } from '../../api/types';
import { Card } from '../Card';
import { Devices } from '../devices/Devices';
import { trialCount } from '../format';
import { trans } from '../i18n';
import { Notes } from '../Notice';
import { Actions } from './Actions';
import { Budget } from './Budget';
import { Leaders } from './Leaders';
import { Spread } from './Spread';
import { StateBadge, Status } from './Status';
import { Stopped } from './Stopped';

interface ISweepCardProps {
  detail: SweepDetail | null;
  problem: string;
  onAction: (action: SweepAction, change?: IResumption) => void;
  /** Shows a trial in the sweep's tab, where there are tabs. */
  onOpenTrial?: (trial: string) => void;
  /** More buttons. */
  children?: ReactNode;
}

/** One sweep in full, for a notebook's output. */
export function SweepCard({ detail, problem, ...rest }: ISweepCardProps): JSX.Element {
  return (
    <Card problem={problem}>
      {!problem && !detail && <p className="jp-GpuFarm-minor">{trans.__('Loading the sweep…')}</p>}
      {detail && <Body detail={detail} {...rest} />}
    </Card>
  );
}

function Body(props: Omit<ISweepCardProps, 'problem'> & { detail: SweepDetail }): JSX.Element {
  const { sweep, leaders, devices } = props.detail;
  const onResume = (change: IResumption) => props.onAction('resume', change);
  return (
    <>
      <div className="jp-GpuFarm-line">
        <strong className="jp-GpuFarm-cardTitle">{sweep.name}</strong>
        <span className="jp-GpuFarm-fill jp-GpuFarm-minor" title={sweep.path}>
          {trans.__('%1 of %2 on %3', trialCount(sweep.counts.total), sweep.code, sweep.profile)}
        </span>
        <StateBadge sweep={sweep} />
      </div>
      {sweep.description && <p className="jp-GpuFarm-description">{sweep.description}</p>}
      <Status sweep={sweep} onOpenTrial={props.onOpenTrial} />
      {sweep.counts.failed > 0 && !props.onOpenTrial && (
        <p className="jp-GpuFarm-minor">
          {trans.__('To look into a failure:')}{' '}
          <span className="jp-GpuFarm-code">
            {`gf.get(${JSON.stringify(sweep.name)}).trials(state="failed")[0].debug()`}
          </span>
        </p>
      )}
      <Budget sweep={sweep} onResume={onResume} />
      <Stopped sweep={sweep} onResume={onResume} />
      <Actions sweep={sweep} onAction={props.onAction}>
        {props.children}
      </Actions>
      <Leaders leaders={leaders} sweep={sweep} />
      <Spread leaders={leaders} />
      {devices.length > 0 && <Devices devices={devices} />}
      <Notes notes={sweep.notes.filter(note => note.level === 'info')} />
    </>
  );
}
