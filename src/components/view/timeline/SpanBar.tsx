import React, { type CSSProperties, memo } from 'react';

import type { Span } from '../../../api/types';
import { Glyph } from '../../Glyph';
import { trans } from '../../i18n';
import { brief } from '../values';
import { elapsed, stateWord } from '../words';
import { meanUtilization, shading } from './lanes';

export function describe(span: Span): string {
  const busy = meanUtilization(span);
  return [
    trans.__('%1, seed %2: %3', brief(span.label), span.seed, stateWord(span.outcome)),
    elapsed(span.end - span.start),
    span.devices.length > 1 && trans.__('on %1 devices', span.devices.length),
    span.attempt > 1 && trans.__('attempt %1', span.attempt),
    busy !== null && trans.__('%1 busy', `${Math.round(busy)}%`),
    span.error,
  ]
    .filter(Boolean)
    .join(' · ');
}

interface ISpanBarProps {
  span: Span;
  /** The time that `--gf-start` counts from. */
  origin: number;
  roomy: boolean;
  selected: boolean;
  /** Given while the keyboard's cursor is on it. */
  cursorId?: string;
}

/** The style sheet puts it on the time axis, so it need not be drawn again when that grows. */
export const SpanBar = memo(function SpanBar(props: ISpanBarProps): JSX.Element {
  const { span, origin, roomy, selected, cursorId } = props;
  const style = {
    '--gf-from': span.start - origin,
    '--gf-lasts': span.end - span.start,
    background: shading(span, roomy),
  } as CSSProperties;
  return (
    <div
      id={cursorId}
      role="gridcell"
      aria-selected={selected}
      data-cursor={cursorId ? true : undefined}
      data-outcome={span.outcome}
      title={describe(span)}
      style={style}
    >
      {span.outcome !== 'done' && roomy && (
        <Glyph name={span.outcome === 'lost' ? 'warning' : span.outcome} />
      )}
    </div>
  );
});
