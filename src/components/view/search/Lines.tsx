import React, { type CSSProperties, type MouseEvent, useMemo } from 'react';

import { closest, type IPolyline, pathOf } from './polylines';

/** More are a smear, and slow to draw. */
export const MOST_LINES = 1000;
const [ALWAYS, SHADES, REACH_PIXELS] = [100, 8, 8];

interface ILinesProps {
  label: string;
  axes: number;
  all: IPolyline[];
  /** Those within the limits, best first. */
  kept: IPolyline[];
  marked: IPolyline | undefined;
  onPoint: (line: IPolyline | null) => void;
  onOpen: (line: IPolyline) => void;
}

/** The best, and an even choice of the rest. */
export function some(lines: IPolyline[]): IPolyline[] {
  const stride = lines.length > MOST_LINES ? Math.ceil(lines.length / (MOST_LINES - ALWAYS)) : 1;
  return lines.filter((_, index) => index < ALWAYS || index % stride === 0);
}

function shadeOf({ at }: IPolyline): number {
  return Math.floor(SHADES * 0.999 * (at.at(-1) ?? -1));
}

/** The lines of parallel coordinates: a path for each shade, the better ones on top. */
export function Lines(props: ILinesProps): JSX.Element {
  const { label, axes, all, kept, marked, onPoint, onOpen } = props;
  const drawn = useMemo(() => some(kept), [kept]);
  const paths = useMemo(() => {
    const join = (lines: IPolyline[]) => lines.map(pathOf).join('');
    return (
      <>
        {kept.length < all.length && <path data-kind="outside" d={join(some(all))} />}
        <path data-kind="unranked" d={join(drawn.filter(line => shadeOf(line) < 0))} />
        {Array.from({ length: SHADES }, (_, shade) => (
          <path
            key={shade}
            style={{ '--gf-shade': (shade / (SHADES - 1)) ** 2 } as CSSProperties}
            d={join(drawn.filter(line => shadeOf(line) === shade))}
          />
        ))}
      </>
    );
  }, [all, kept, drawn]);
  const under = ({ clientX, clientY, currentTarget }: MouseEvent) => {
    const { left, bottom, width, height } = currentTarget.getBoundingClientRect();
    const [x, y] = [((axes - 1) * (clientX - left)) / width, (bottom - clientY) / height];
    return closest(drawn, x, y, REACH_PIXELS / height);
  };
  return (
    <svg
      role="img"
      aria-label={label}
      viewBox={`0 0 ${axes - 1} 1`}
      preserveAspectRatio="none"
      onMouseMove={event => onPoint(under(event))}
      onMouseLeave={() => onPoint(null)}
      onClick={event => {
        const line = under(event);
        if (line) {
          onOpen(line);
        }
      }}
    >
      {paths}
      {marked && <path data-kind="marked" d={pathOf(marked)} />}
    </svg>
  );
}
