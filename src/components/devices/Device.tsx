import React from 'react';

import type { DeviceTrial, DeviceView } from '../../api/types';
import { duration, whole } from '../format';
import { Glyph } from '../Glyph';
import { trans } from '../i18n';
import { isBroken, isWasted } from './holdings';
import { Readings } from './Readings';

export interface IDeviceProps {
  device: DeviceView;
  /** Say which sweep each trial belongs to. */
  nameSweeps?: boolean;
  onOpenTrial?: (sweep: string, trial: string) => void;
}

export function Device({ device, ...rest }: IDeviceProps): JSX.Element {
  const { label, model, host, utilization, trials, taken_by } = device;
  const broken = isBroken(device);
  const wasted = isWasted(device);
  return (
    <li
      className="jp-GpuFarm-device"
      aria-label={label}
      data-device={device.id}
      data-wasted={wasted}
      data-taken={taken_by !== null}
    >
      <div className="jp-GpuFarm-line">
        <strong className="jp-GpuFarm-fixed">{label}</strong>
        <span
          className="jp-GpuFarm-fill jp-GpuFarm-minor"
          title={trans.__('%1 on %2', model ?? label, host)}
        >
          {device.kind === 'gpu' ? model : trans.__("trial's CPU use")}
        </span>
        <strong className="jp-GpuFarm-fixed">{whole(utilization, '%')}</strong>
      </div>
      <Readings device={device} />
      {device.shared && (
        <div className="jp-GpuFarm-minor">{trans.__('Figures are for the whole GPU')}</div>
      )}
      {trials.map(trial => (
        <Trial key={`${trial.sweep}/${trial.trial}`} trial={trial} {...rest} />
      ))}
      {(broken || taken_by !== null || trials.length === 0) && (
        <div className="jp-GpuFarm-line jp-GpuFarm-vacant" data-broken={broken}>
          <Glyph name={broken ? 'error' : wasted ? 'warning' : 'paused'} />
          {vacancy(device)}
        </div>
      )}
    </li>
  );
}

/** Why a device has no trial to show, or who is on it beside them. */
export function vacancy(device: DeviceView): string {
  if (device.lost) {
    return trans.__('Lost: it no longer answers');
  }
  if (device.set_aside) {
    return trans.__('Set aside: trials fail on it');
  }
  if (device.taken_by !== null) {
    return trans.__('In use by %1', device.taken_by);
  }
  return isWasted(device)
    ? trans.__('Idle for %1, and still paid for', duration(device.idle_seconds ?? 0))
    : trans.__('Idle');
}

function Trial(props: Omit<IDeviceProps, 'device'> & { trial: DeviceTrial }): JSX.Element {
  const { trial, nameSweeps, onOpenTrial } = props;
  const reported = trial.progress?.split(', ') ?? [];
  const facts = [
    trans.__('seed %1', trial.seed),
    ...(nameSweeps ? [trial.sweep] : []),
    ...reported,
  ];
  const about = trans.__('Trial %1 of %2', trial.trial, trial.sweep);
  const frame = {
    className: 'jp-GpuFarm-trial',
    title: [about, trial.label, trial.progress].filter(Boolean).join('\n'),
  };
  const content = (
    <>
      <span className="jp-GpuFarm-line">
        <span className="jp-GpuFarm-code jp-GpuFarm-fill">
          {trial.label || trans.__('defaults')}
        </span>
        {onOpenTrial && <Glyph name="open" />}
      </span>
      <span className="jp-GpuFarm-facts jp-GpuFarm-minor">
        {facts.map((fact, index) => (
          <span key={index}>
            {index > 0 && ' · '}
            {fact}
          </span>
        ))}
      </span>
    </>
  );
  return onOpenTrial ? (
    <button type="button" {...frame} onClick={() => onOpenTrial(trial.sweep, trial.trial)}>
      {content}
    </button>
  ) : (
    <div {...frame}>{content}</div>
  );
}
