import React, { useRef, useState } from 'react';

import type { FarmClient } from '../../api/client';
import type { Overview } from '../../api/types';
import { Button } from '../Button';
import { trans } from '../i18n';
import { Notice } from '../Notice';
import type { IShell } from '../shell';
import { ClusterControls } from './ClusterControls';
import { Clusters } from './Clusters';
import { StartCluster } from './StartCluster';

export interface IClusterPanelProps {
  client: FarmClient;
  shell: IShell;
  overview: Overview;
  stale: boolean;
}

/** The clusters with their controls, and a way to start another. */
export function ClusterPanel(props: IClusterPanelProps): JSX.Element {
  const { client, shell, overview, stale } = props;
  const { profiles } = overview;
  const [starting, setStarting] = useState(false);
  const start = useRef<HTMLButtonElement>(null);
  return (
    <>
      <Clusters
        overview={overview}
        onOpenTrial={shell.openSweep}
        controls={cluster => <ClusterControls cluster={cluster} {...props} />}
      />
      {profiles.length > 0 && (
        <fieldset className="jp-GpuFarm-banner jp-GpuFarm-stack" disabled={stale}>
          <Button
            ref={start}
            glyph="add"
            aria-expanded={starting}
            onClick={() => setStarting(!starting)}
          >
            {trans.__('Start a cluster…')}
          </Button>
          {starting && (
            <StartCluster
              client={client}
              profiles={profiles}
              clusters={overview.clusters}
              onClose={refocus => {
                setStarting(false);
                if (refocus) {
                  start.current?.focus();
                }
              }}
            />
          )}
          {profiles.every(profile => profile.single_host) && (
            <Notice level="info">
              <strong>{trans.__('No Dask Gateway is set up.')} </strong>
              {trans.__(
                'Trials run on this machine. To use a cluster, set %1 or ask your admin for a profile.',
                'DASK_GATEWAY__ADDRESS',
              )}
            </Notice>
          )}
        </fieldset>
      )}
    </>
  );
}
