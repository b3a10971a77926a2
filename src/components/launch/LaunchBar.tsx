import React, { type ReactNode } from 'react';

import type { Plan, ProfileView } from '../../api/types';
import { Button } from '../Button';
import { duration, integer, spending, trialCount } from '../format';
import { Glyph } from '../Glyph';
import { trans } from '../i18n';
import { Notice } from '../Notice';
import type { useLaunch } from './useLaunch';

interface ILaunchBarProps {
  plan?: Plan;
  profile?: ProfileView;
  launch: ReturnType<typeof useLaunch>;
  /** Some trials may be stopped. */
  atMost: boolean;
  refused: boolean;
  /** An error that has no field to stand beside. */
  problem?: string;
  warnings: number;
  onShowWarnings: () => void;
  /** Further buttons. */
  children: ReactNode;
}

/** What a launch would run and cost, and its buttons. It stays in view while the form scrolls. */
export function LaunchBar(props: ILaunchBarProps): JSX.Element {
  const { plan, launch, refused, problem, warnings } = props;
  return (
    <div className="jp-GpuFarm-group jp-GpuFarm-launchBar">
      {problem && <Notice level="error">{problem}</Notice>}
      {launch.kernelBusy && (
        <Notice level="info">
          {launch.working
            ? trans.__('Waiting for the kernel.')
            : trans.__('The kernel is busy. A launch waits until it is free.')}
        </Notice>
      )}
      <div className="jp-GpuFarm-preview">
        <p role="status">{refused ? trans.__('Not ready: correct the error') : total(plan)}</p>
        <div className="jp-GpuFarm-line">
          <Cost {...props} />
          {warnings > 0 && (
            <button type="button" className="jp-GpuFarm-link" onClick={props.onShowWarnings}>
              <Glyph name="warning" />
              {trans._n('%1 warning', '%1 warnings', warnings)}
            </button>
          )}
        </div>
      </div>
      {/* Not `disabled`: that would drop the focus, and pressing it leads to the error. */}
      <Button
        type="submit"
        data-tone="primary"
        aria-disabled={!launch.ready}
        onClick={() => launch.press(false)}
      >
        {verb(props)}
      </Button>
      <div className="jp-GpuFarm-buttons jp-GpuFarm-stretch">
        <Button
          title={trans.__('Runs one trial, then pauses. Resume runs the rest.')}
          aria-disabled={!launch.ready || plan?.trials === 1}
          onClick={() => plan?.trials !== 1 && launch.press(true)}
        >
          {trans.__('Try one trial first')}
        </Button>
        {props.children}
      </div>
    </div>
  );
}

function verb({ plan, launch, atMost, refused }: ILaunchBarProps): string {
  if (launch.working) {
    return trans.__('Launching…');
  }
  if (!plan) {
    return trans.__('Launch sweep');
  }
  const count = trialCount(plan.trials);
  if (launch.warned && !refused) {
    return trans.__('Launch %1 anyway', count);
  }
  return atMost ? trans.__('Launch up to %1', count) : trans.__('Launch %1', count);
}

function total(plan: Plan | undefined): string {
  if (!plan) {
    return trans.__('Counting trials…');
  }
  const { configurations: configs, seeds } = plan;
  return [
    trans._n('%2 configuration', '%2 configurations', configs, integer(configs)),
    trans._n('%2 seed', '%2 seeds', seeds, integer(seeds)),
  ].join(' × ');
}

function Cost({ plan, profile, atMost }: ILaunchBarProps): JSX.Element {
  const estimate = plan?.estimate;
  if (!estimate) {
    return (
      <p
        className="jp-GpuFarm-minor jp-GpuFarm-grow"
        title={trans.__('Time and cost show after one trial of this code.')}
      >
        {profile && trans.__('On %1. Time not known yet.', profile.name)}
      </p>
    );
  }
  const { gpu_hours: hours, cost } = estimate;
  return (
    <p
      className="jp-GpuFarm-minor jp-GpuFarm-grow"
      title={trans.__(
        'From the trials of %1. It leaves out the wait for workers.',
        estimate.based_on,
      )}
    >
      {trans.__(
        'About %1 · %2',
        duration(estimate.seconds),
        spending({ held_hours: hours, used_hours: hours, cost }, profile?.kind ?? 'gpu'),
      )}
      {atMost && ` ${trans.__('if no trial is stopped')}`}
    </p>
  );
}
