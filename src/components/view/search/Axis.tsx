import React from 'react';

import type { Coordinate } from '../../../api/types';
import { trans } from '../../i18n';
import { shortener, withoutMiddle } from '../grid/names';
import { brief } from '../values';
import type { Limits } from './polylines';

interface IAxisProps {
  axis: Coordinate;
  /** From the left, in percent. */
  x: number;
  limits: Limits;
  /** The value at which a limit in percent cuts, for a screen reader. */
  words: (percent: number, end: 'low' | 'high') => string;
  onChange: (limits: Limits) => void;
}

const [MOST_TICKS, MOST_CHARACTERS] = [9, 14];

/** One axis, with a slider at each end. They are the browser's own, so any input device works. */
export function Axis({ axis, x, limits: [low, high], words, onChange }: IAxisProps): JSX.Element {
  const { name, ticks } = axis;
  const shorten = shortener(
    ticks.map(([, text]) => brief(text)),
    MOST_CHARACTERS,
  );
  const slider = (end: 'low' | 'high', label: string, value: number) => (
    <input
      type="range"
      aria-label={label}
      aria-orientation="vertical"
      aria-valuetext={words(value, end)}
      value={value}
      // Where the two meet at an end of the axis, the one that can still move is on top.
      style={{ zIndex: end === 'low' && low > 50 ? 2 : 1 }}
      onChange={({ target: { valueAsNumber: to } }) =>
        onChange(end === 'low' ? [Math.min(to, high), high] : [low, Math.max(to, low)])
      }
    />
  );
  return (
    <div className="jp-GpuFarmView-axis" style={{ left: `${x}%` }}>
      <strong title={name}>{withoutMiddle(name, MOST_CHARACTERS)}</strong>
      {high - low < 100 && <div style={{ bottom: `${low}%`, height: `${high - low}%` }} />}
      {ticks
        .filter((_, index) => index % Math.ceil(ticks.length / MOST_TICKS) === 0)
        .map(([place, text], index) => (
          <span key={index} aria-hidden="true" style={{ bottom: `${100 * place}%` }}>
            {shorten(brief(text))}
          </span>
        ))}
      {slider('high', trans.__('%1, upper limit', name), high)}
      {slider('low', trans.__('%1, lower limit', name), low)}
    </div>
  );
}
