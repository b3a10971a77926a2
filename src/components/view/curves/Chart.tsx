import React, { type CSSProperties, useEffect, useRef, useState } from 'react';

import { Button } from '../../Button';
import { figures } from '../../format';
import { trans } from '../../i18n';
import { useBox } from '../useBox';
import { type ILine, type IScales, nearest } from './lines';
import { Plot } from './plot';
import { tick } from './ticks';

interface IChartProps extends IScales {
  label: string;
  lines: ILine[];
  ceiling?: number;
  /** Words for a place on the x axis. */
  at: (x: string) => string;
}

export function Swatch({ slot }: { slot?: number }): JSX.Element {
  const style = { '--gf-swatch': `var(--gf-series-${slot})` } as CSSProperties;
  return <span className="jp-GpuFarmView-swatch" data-on={slot !== undefined} style={style} />;
}

/** A line chart that fills its box. Dragging zooms, and the pointer reads values off it. */
export function Chart({ label, lines, logX, logY, ceiling, at }: IChartProps): JSX.Element {
  const [host, setHost] = useState<HTMLElement | null>(null);
  const [cursor, onCursor] = useState<number | null>(null);
  const [zoomed, onZoom] = useState(false);
  const [onLeft, setOnLeft] = useState(false);
  const { width, height } = useBox(host);
  const plot = useRef<Plot | null>(null);

  useEffect(() => {
    const made = host && new Plot(host, { logX, logY, ceiling, onCursor, onZoom });
    plot.current = made;
    return () => made?.dispose();
  }, [host, logX, logY, ceiling]);
  useEffect(() => {
    if (width > 0) {
      plot.current?.resize(width, height);
      plot.current?.show(lines);
    }
  }, [host, logX, logY, ceiling, width, height, lines]);

  const readings = lines
    .map(line => ({ line, y: cursor === null ? undefined : nearest(line.points, cursor)?.[1] }))
    .filter(({ y }) => y !== undefined)
    .sort((a, b) => (b.y ?? -Infinity) - (a.y ?? -Infinity));
  const figure = figures(readings.map(({ y }) => y ?? null));
  return (
    <div
      className="jp-GpuFarmView-chart"
      onMouseMove={({ clientX, currentTarget }) =>
        setOnLeft(clientX - currentTarget.getBoundingClientRect().left > width / 2)
      }
    >
      <div ref={setHost} role="img" aria-label={label} />
      {readings.length > 0 && (
        <ul className="jp-GpuFarmView-readings" data-left={onLeft}>
          <li>
            <strong>{at(tick(cursor))}</strong>
          </li>
          {readings.map(({ line, y }, index) => (
            <li key={index}>
              <Swatch slot={line.slot} />
              <span className="jp-GpuFarm-grow jp-GpuFarm-code">{line.label}</span>
              <strong>{figure(y ?? null)}</strong>
            </li>
          ))}
        </ul>
      )}
      {zoomed && (
        <div className="jp-GpuFarm-buttons">
          <Button onClick={() => plot.current?.show(lines, false)}>{trans.__('Reset zoom')}</Button>
        </div>
      )}
    </div>
  );
}
