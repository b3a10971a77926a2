import React, { type ReactNode, useEffect, useState, useSyncExternalStore } from 'react';

import type { FarmClient } from '../../api/client';
import { trans } from '../../api/i18n';
import type { LiveModel } from '../../api/live';
import { toRefusal } from '../../api/refusal';
import type { Overview } from '../../api/types';
import { Button } from '../../components/Button';
import { Card } from '../../components/Card';
import { Clusters } from '../../components/clusters/Clusters';
import { Notice } from '../../components/Notice';
import { FormCard } from '../../widget/FormCard';
import { OutputCard } from '../../widget/OutputCard';
import type { OwnNotebook } from '../../widget/source';
import type { FollowedSweep, IFollowedState } from './followed';

const NO_SWEEP: IFollowedState = { detail: null, absence: null, problem: '', refusal: '' };

function useSweep(sweep: FollowedSweep | null): IFollowedState {
  return useSyncExternalStore(sweep?.subscribe ?? (() => () => {}), sweep?.get ?? (() => NO_SWEEP));
}

/** What the notebook itself holds, with the reason that nothing live is shown. */
export function SavedCard({ why, html }: { why: string; html: string }): JSX.Element {
  return (
    <Card problem="">
      <Notice level="info">{why}</Notice>
      {html && (
        <div
          className="jp-GpuFarm-saved jp-RenderedHTMLCommon"
          dangerouslySetInnerHTML={{ __html: html }}
        />
      )}
    </Card>
  );
}

interface ISweepProps {
  sweep: FollowedSweep;
  /** The saved results, sanitized. */
  html: string;
  onOpen?: (name: string, trial?: string) => void;
}

function whySaved(name: string, { absence, problem }: IFollowedState): string {
  switch (absence) {
    case 'missing':
      return trans.__(
        'These are the results that were saved in this notebook. Your server has no sweep "%1": it was deleted, or it ran on another server or under another account.',
        name,
      );
    case 'replaced':
      return trans.__(
        'These are the results that were saved in this notebook. The sweep called "%1" on your server is a different one, launched at another time.',
        name,
      );
    default:
      return (
        problem && trans.__('These are the results that were saved in this notebook. %1', problem)
      );
  }
}

export function SweepOutput({ sweep, html, onOpen }: ISweepProps): JSX.Element {
  const state = useSweep(sweep);
  const { detail, problem, refusal } = state;
  const why = detail ? '' : whySaved(sweep.id.name, state);
  if (why) {
    return <SavedCard why={why} html={html} />;
  }
  return (
    <OutputCard
      detail={detail}
      problem={problem || refusal}
      onAction={sweep.act}
      onOpenTrial={onOpen && (trial => onOpen(sweep.id.name, trial))}
    >
      {onOpen && (
        <Button
          title={trans.__('Its trials, curves and logs')}
          onClick={() => onOpen(sweep.id.name)}
        >
          {trans.__('Open in a tab')}
        </Button>
      )}
    </OutputCard>
  );
}

export function GpusOutput({ live }: { live: LiveModel }): JSX.Element {
  const { overview, problem } = useSyncExternalStore(live.subscribe, live.get);
  return (
    <Card problem={problem ?? ''}>
      {overview ? (
        <Clusters overview={overview} />
      ) : (
        !problem && <p className="jp-GpuFarm-minor">{trans.__('Looking for your GPUs…')}</p>
      )}
    </Card>
  );
}

interface IFormProps extends Omit<ISweepProps, 'sweep'> {
  client: Pick<FarmClient, 'status'>;
  notebook: OwnNotebook;
  /** The one that it has launched last. */
  sweep: FollowedSweep | null;
}

export function FormOutput({ client, notebook, sweep, html }: IFormProps): ReactNode {
  const state = useSweep(sweep);
  const [farm, setFarm] = useState<{ overview?: Overview; problem?: string }>({});
  const answers = !state.problem;
  useEffect(() => {
    client.status().then(
      overview => setFarm({ overview }),
      (error: unknown) => setFarm({ problem: toRefusal(error).message }),
    );
  }, [client, answers]);
  if (sweep && !state.detail) {
    return <SweepOutput sweep={sweep} html={html} />;
  }
  return (
    <FormCard
      kernel={notebook}
      overview={farm.overview ?? null}
      detail={state.detail}
      error={state.problem || state.refusal || (farm.problem ?? '')}
      onAction={(...action) => sweep?.act(...action)}
    />
  );
}
