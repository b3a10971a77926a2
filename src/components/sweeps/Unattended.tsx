import React from 'react';

import type { SweepView } from '../../api/types';
import { Glyph } from '../Glyph';

interface IUnattendedProps {
  sweep: SweepView;
  /** Where room is short: spell out only what would wait, and leave the rest to the tooltip. */
  brief?: boolean;
}

/** Whether a running sweep would go on if the server stopped. */
export function Unattended({ sweep, brief }: IUnattendedProps): JSX.Element | null {
  if (!sweep.unattended) {
    return null;
  }
  const { safe, headline, detail } = sweep.unattended;
  const short = brief && safe;
  return (
    <div className="jp-GpuFarm-unattended" title={short ? detail : undefined}>
      <Glyph name={safe ? 'done' : 'info'} />
      <div>
        <strong>{headline}</strong>
        {!short && <span className="jp-GpuFarm-minor"> · {detail}</span>}
      </div>
    </div>
  );
}
