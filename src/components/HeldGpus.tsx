import React from 'react';

import type { ILiveState } from '../api/live';
import { hourlyCost, isWasted } from './devices/holdings';
import { money } from './format';
import { Glyph } from './Glyph';
import { trans } from './i18n';

export function holdsGpus({ overview }: ILiveState): boolean {
  return overview?.clusters.some(cluster => cluster.kind === 'gpu') ?? false;
}

/** For the status bar: how many GPUs are held, and at what price. */
export function HeldGpus(props: ILiveState & { onClick: () => void }): JSX.Element {
  const { overview, problem, onClick } = props;
  const seen = overview?.devices.filter(device => device.kind === 'gpu') ?? [];
  const gpus = seen.filter(device => device.taken_by === null || device.trials.length > 0);
  const none = seen.length ? trans.__('No GPU free') : trans.__('GPUs requested');
  const idle = gpus.filter(isWasted).length;
  const aside = gpus.filter(device => device.set_aside).length;
  const cost = hourlyCost(overview?.clusters ?? [], gpus);
  const parts = [
    gpus.length ? trans._n('%1 GPU', '%1 GPUs', gpus.length) : none,
    idle > 0 && trans.__('%1 idle', idle),
    aside > 0 && trans.__('%1 set aside', aside),
    cost !== null && trans.__('%1/h', money(cost)),
    problem !== null && trans.__('stale'),
  ];
  return (
    <button
      type="button"
      className="jp-GpuFarm jp-GpuFarm-held"
      title={trans.__('Show the GPUs that you hold')}
      onClick={onClick}
    >
      <Glyph name={idle + aside > 0 ? 'warning' : 'chart'} />
      {parts.filter(Boolean).join(' · ')}
    </button>
  );
}
