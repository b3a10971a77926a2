import React, { type ReactNode } from 'react';

import type { ClusterView, DeviceView, Overview } from '../../api/types';
import type { IDeviceProps } from '../devices/Device';
import { Devices } from '../devices/Devices';
import { hourlyCost, isWasted } from '../devices/holdings';
import { duration, money } from '../format';
import { trans } from '../i18n';
import { Empty, Notice } from '../Notice';

interface IClustersProps extends Pick<IDeviceProps, 'onOpenTrial'> {
  overview: Overview;
  controls?: (cluster: ClusterView) => ReactNode;
}

/** Each cluster, with its devices. */
export function Clusters(props: IClustersProps): JSX.Element {
  const { clusters } = props.overview;
  if (clusters.length === 0) {
    return (
      <Empty title={trans.__('No cluster is running')}>
        {trans.__('One starts with a sweep, and stops after its last trial.')}
      </Empty>
    );
  }
  return (
    <>
      {clusters.map(cluster => (
        <Cluster key={cluster.id} cluster={cluster} {...props} />
      ))}
    </>
  );
}

function Cluster(props: IClustersProps & { cluster: ClusterView }): JSX.Element {
  const { cluster, overview, controls, onOpenTrial } = props;
  const devices = overview.devices.filter(device => device.cluster === cluster.id);
  const sweeps = new Set(overview.devices.flatMap(({ trials }) => trials.map(t => t.sweep)));
  const idle = devices.filter(isWasted);
  const cost = hourlyCost([cluster], devices);
  const waiting = [
    idle.length > 0 && waste(cluster, idle),
    cluster.stops_in !== null &&
      trans.__('It stops in %1 unless a trial starts.', duration(cluster.stops_in)),
  ].filter(Boolean);
  return (
    <div
      className="jp-GpuFarm-cluster jp-GpuFarm-stack"
      role="group"
      aria-label={trans.__('Cluster %1', cluster.profile)}
    >
      <div>
        <div className="jp-GpuFarm-line">
          <strong className="jp-GpuFarm-grow" title={cluster.id}>
            {cluster.profile}
          </strong>
          <span className="jp-GpuFarm-fixed jp-GpuFarm-minor">{cluster.backend_title}</span>
        </div>
        <div className="jp-GpuFarm-spending jp-GpuFarm-minor">
          <span>{readiness(cluster)}</span>
          {cost !== null && <span>{trans.__('%1/h', money(cost))}</span>}
        </div>
      </div>
      {controls?.(cluster)}
      {cluster.reason && <Notice level="info">{cluster.reason}</Notice>}
      {waiting.length > 0 && (
        <Notice level={idle.length ? 'warning' : 'info'}>{waiting.join(' ')}</Notice>
      )}
      {devices.length > 0 && (
        <Devices devices={devices} nameSweeps={sweeps.size > 1} onOpenTrial={onOpenTrial} />
      )}
    </div>
  );
}

function waste(cluster: ClusterView, devices: DeviceView[]): string {
  const [idle, cost] = [devices.length, hourlyCost([cluster], devices)];
  if (cluster.kind === 'cpu') {
    return trans._n('%1 CPU slot is held but idle.', '%1 CPU slots are held but idle.', idle);
  }
  return cost === null
    ? trans._n('%1 GPU is held but idle.', '%1 GPUs are held but idle.', idle)
    : trans._n('%1 idle GPU costs %2 an hour.', '%1 idle GPUs cost %2 an hour.', idle, money(cost));
}

function readiness({ state, workers_ready: ready, workers_requested: asked }: ClusterView): string {
  const workers =
    ready > asked
      ? trans._n('%1 worker ready, %2 needed', '%1 workers ready, %2 needed', ready, asked)
      : trans._n('%2 of %1 worker ready', '%2 of %1 workers ready', asked, ready);
  return {
    starting: trans.__('Starting · %1', workers),
    running: workers,
    reconnecting: trans.__('Reconnecting · %1', workers),
    stopping: trans.__('Stopping'),
  }[state];
}
