import React, { useCallback, useEffect, useRef, useSyncExternalStore } from 'react';

import type { FarmClient } from '../api/client';
import type { ILiveState } from '../api/live';
import type { ICodeSource } from '../api/source';
import type { Watchable } from '../api/store';
import type { Overview, PlanRequest } from '../api/types';
import { Banners } from './Banners';
import { ClusterPanel } from './clusters/ClusterPanel';
import { isWasted } from './devices/holdings';
import { Doctor } from './doctor/Doctor';
import { trans } from './i18n';
import type { DraftModel } from './launch/DraftModel';
import { Launcher } from './launch/Launcher';
import { Empty } from './Notice';
import { Section } from './Section';
import type { IShell, SidebarLayout } from './shell';
import { SweepList } from './sweeps/SweepList';
import { useKeptFocus } from './useKeptFocus';

export interface ISidebarProps {
  client: FarmClient;
  live: Watchable<ILiveState>;
  source: ICodeSource;
  drafts: DraftModel;
  layout: SidebarLayout;
  shell: IShell;
  version: string;
}

export function Sidebar(props: ISidebarProps): JSX.Element {
  const { client, live, source, drafts, layout, shell, version } = props;
  const state = useSyncExternalStore(live.subscribe, live.get);
  const { open, watched } = useSyncExternalStore(layout.subscribe, layout.get);
  const root = useKeptFocus<HTMLDivElement>();
  const launcher = useRef<HTMLDivElement>(null);
  const plan = useCallback((request: PlanRequest) => client.plan(request), [client]);
  const { overview } = state;
  const stale = state.problem !== null;

  useEffect(() => {
    if (overview) {
      layout.greet(overview.sweeps.some(sweep => sweep.state === 'running'));
    }
  }, [layout, overview]);

  const onLaunched = () => {
    if (launcher.current?.contains(document.activeElement)) {
      layout.reveal('sweeps');
    }
    layout.setOpen({ launcher: false, sweeps: true, devices: true });
  };
  const summary = (text?: string) => (stale ? trans.__('out of date') : text);

  return (
    <div ref={root} className="jp-GpuFarm" data-stale={stale}>
      <Banners {...state} version={version} onReload={shell.reload} />
      {!overview && !stale && <Empty title={trans.__('Connecting…')} />}
      {overview && (
        <>
          <Section name="launcher" layout={layout} title={trans.__('New sweep')}>
            <div ref={launcher}>
              <Launcher
                {...{ source, drafts, plan, overview, onLaunched }}
                active={watched && open.launcher && !stale}
              />
            </div>
          </Section>
          <Section
            name="sweeps"
            layout={layout}
            title={trans.__('Sweeps')}
            summary={summary(sweepsSummary(overview))}
          >
            <SweepList {...{ client, shell, stale }} sweeps={overview.sweeps} />
          </Section>
          <Section
            name="devices"
            layout={layout}
            title={devicesTitle(overview)}
            summary={summary(devicesSummary(overview))}
          >
            <ClusterPanel {...{ client, shell, stale, overview }} />
          </Section>
          <Doctor client={client} profiles={overview.profiles} />
        </>
      )}
    </div>
  );
}

function sweepsSummary({ sweeps }: Overview): string | undefined {
  const running = sweeps.filter(sweep => sweep.state === 'running').length;
  return running ? trans.__('%1 running', running) : undefined;
}

function devicesTitle({ clusters, profiles }: Overview): string {
  const kinds = new Set((clusters.length ? clusters : profiles).map(each => each.kind));
  if (!kinds.has('cpu')) {
    return trans.__('GPUs');
  }
  return kinds.has('gpu') ? trans.__('Devices') : trans.__('CPU slots');
}

function devicesSummary({ devices }: Overview): string | undefined {
  const busy = devices.filter(device => device.trials.length > 0).length;
  const idle = devices.filter(isWasted).length;
  if (idle) {
    return trans.__('%1 of %2 in use, %3 idle', busy, devices.length, idle);
  }
  return devices.length ? trans.__('%1 of %2 in use', busy, devices.length) : undefined;
}
