import React, { useState } from 'react';

import type { ClusterView, DeviceView } from '../../api/types';
import { Button } from '../Button';
import { Confirm } from '../Confirm';
import { trans } from '../i18n';
import { Notice } from '../Notice';
import { useAttempt } from '../useAttempt';
import type { IClusterPanelProps } from './ClusterPanel';
import { ReservationForm } from './ReservationForm';

export function stopWarning(devices: DeviceView[]): string {
  const trials = devices.flatMap(device => device.trials);
  const running = new Set(trials.map(({ sweep, trial }) => `${sweep}/${trial}`)).size;
  if (running === 0) {
    return trans.__('No trial is running on it. Any sweep that waits for it is paused.');
  }
  return trans._n(
    'Stopping kills %1 running trial, which goes back to the queue, and pauses %2.',
    'Stopping kills %1 running trials, which go back to the queue, and pauses %2.',
    running,
    [...new Set(trials.map(({ sweep }) => sweep))].join(', '),
  );
}

export function ClusterControls(props: IClusterPanelProps & { cluster: ClusterView }): JSX.Element {
  const { client, shell, overview, stale, cluster } = props;
  const { id, connect, dashboard } = cluster;
  const [asking, setAsking] = useState<'resize' | 'stop' | null>(null);
  const [opener, setOpener] = useState<HTMLElement | null>(null);
  const stopping = useAttempt();
  const opening = useAttempt();
  const refusal = stopping.refusal ?? opening.refusal;
  const opens = (what: 'resize' | 'stop') => ({
    'aria-expanded': asking === what,
    onClick: ({ currentTarget }: { currentTarget: HTMLElement }) => {
      setOpener(currentTarget);
      setAsking(asking === what ? null : what);
    },
  });
  const close = (refocus = true) => {
    setAsking(null);
    if (refocus) {
      opener?.focus();
    }
  };
  return (
    <fieldset className="jp-GpuFarm-stack" disabled={stale || cluster.state === 'stopping'}>
      <div className="jp-GpuFarm-buttons">
        <Button {...opens('resize')}>{trans.__('Resize…')}</Button>
        <Button {...opens('stop')}>{trans.__('Stop…')}</Button>
        {dashboard && (
          <Button
            title={trans.__('Open the Dask dashboard')}
            aria-busy={opening.working}
            onClick={() => opening.run(() => shell.openDashboard(dashboard))}
          >
            {opening.working ? trans.__('Opening…') : trans.__('Dashboard')}
          </Button>
        )}
        {connect && (
          <Button
            glyph="code"
            title={trans.__('Insert code that connects a Dask client')}
            onClick={() => shell.insertCode(connect)}
          />
        )}
      </div>
      {asking === 'resize' && (
        <ReservationForm
          title={trans.__('Resize %1', cluster.profile)}
          verb={trans.__('Resize')}
          workers={cluster.reserved || cluster.workers_requested}
          idleLimit={cluster.idle_limit}
          fewest={0}
          hint={trans.__(
            'Kept, and paid for, even when idle. Trials that need more still get them.',
          )}
          onSubmit={reservation => client.resizeCluster(id, reservation)}
          onClose={close}
        />
      )}
      {asking === 'stop' && (
        <Confirm
          question={trans.__('Stop %1?', cluster.profile)}
          warning={stopWarning(overview.devices.filter(device => device.cluster === id))}
          verb={trans.__('Stop cluster')}
          onConfirm={() => stopping.run(() => client.stopCluster(id))}
          onClose={() => close()}
        />
      )}
      {refusal && <Notice level="error">{refusal.message}</Notice>}
    </fieldset>
  );
}
