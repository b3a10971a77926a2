import React, { type ComponentProps } from 'react';

import type { Note } from '../api/types';
import { Notice } from '../components/Notice';
import { SweepCard } from '../components/sweeps/SweepCard';

/** How the note of `jupyter_gpufarm/farm/repeated_launch.py` starts. */
const REPEATS = 'This repeats the sweep ';

function isRepeat(note: Note): boolean {
  return note.text.startsWith(REPEATS);
}

/** A sweep in a cell's output. The note that it repeats an earlier one stands beside Cancel. */
export function OutputCard(props: ComponentProps<typeof SweepCard>): JSX.Element {
  const { detail, children } = props;
  const repeat = detail?.sweep.notes.find(isRepeat);
  if (!detail || !repeat || !['running', 'paused'].includes(detail.sweep.state)) {
    return <SweepCard {...props} />;
  }
  const sweep = { ...detail.sweep, notes: detail.sweep.notes.filter(note => note !== repeat) };
  return (
    <SweepCard {...props} detail={{ ...detail, sweep }}>
      <div className="jp-GpuFarm-repeat">
        <Notice level="warning">{repeat.text}</Notice>
      </div>
      {children}
    </SweepCard>
  );
}
