import React, { type CSSProperties, type ReactNode, useEffect, useState } from 'react';

import { useBox } from '../useBox';
import { type IGridShape, type StopProps, useCursor } from './useCursor';

const ROW_HEIGHT = 26;
const SPARE_ROWS = 8;
/** Of the widest column. */
export const MOST_CHARACTERS = 30;

interface IRowsProps extends Omit<IGridShape, 'stops'> {
  label: string;
  /** As `grid-template-columns`. */
  columns: string;
  header?: ReactNode;
  /** Without it, the cursor stops at whole rows. */
  stops?: IGridShape['stops'];
  selected?: (row: number) => boolean;
  multiple?: boolean;
  onCursor?: (row: number) => void;
  children: (row: number, stop: (column: number) => StopProps) => ReactNode;
}

/** A table that draws only the rows in view, and the one under the keyboard's cursor. */
export function Rows(props: IRowsProps): JSX.Element {
  const { rows, stops, onOpen, onCursor, header } = props;
  const [element, setElement] = useState<HTMLElement | null>(null);
  const [top, setTop] = useState(0);
  const cursor = useCursor({ rows, onOpen, stops: stops ?? (() => 1) });
  useEffect(() => onCursor?.(cursor.row), [onCursor, cursor.row]);
  const size = Math.ceil(useBox(element).height / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const first = Math.max(0, Math.min(top - SPARE_ROWS, rows - size));
  const near = Array.from({ length: Math.min(size, rows) }, (_, index) => first + index);
  const drawn = rows ? [...new Set([...near, cursor.row])].sort((a, b) => a - b) : [];
  const style = { '--gf-columns': props.columns, '--gf-row': `${ROW_HEIGHT}px` } as CSSProperties;
  return (
    <div
      {...cursor.gridProps}
      ref={setElement}
      className="jp-GpuFarmView-rows"
      style={style}
      aria-label={props.label}
      aria-rowcount={rows + (header ? 1 : 0)}
      aria-multiselectable={props.multiple}
      onScroll={event => setTop(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT))}
    >
      {header && (
        <div className="jp-GpuFarmView-head" role="row" aria-rowindex={1}>
          {header}
        </div>
      )}
      {rows > 0 && (
        <div role="rowgroup" style={{ height: rows * ROW_HEIGHT }}>
          {drawn.map(row => (
            <div
              {...(stops ? {} : cursor.stopProps(row, 0))}
              key={row}
              role="row"
              aria-rowindex={row + (header ? 2 : 1)}
              aria-selected={props.selected?.(row)}
              data-opens={stops ? undefined : true}
              style={{ top: row * ROW_HEIGHT }}
            >
              {props.children(row, column => cursor.stopProps(row, column))}
            </div>
          ))}
        </div>
      )}
    </div>
  );
}

interface ICellProps {
  kind?: 'number' | 'code' | 'minor';
  title?: string;
  span?: number;
  children?: ReactNode;
}

export function Cell({ kind, title, span, children }: ICellProps): JSX.Element {
  const whole = title ?? (typeof children === 'string' ? children : undefined);
  return (
    <div
      role="gridcell"
      className="jp-GpuFarmView-cell"
      data-kind={kind}
      title={whole}
      aria-colspan={span}
      style={span ? { gridColumn: `span ${span}` } : undefined}
    >
      {children}
    </div>
  );
}

export function Heading({ kind, title, children }: ICellProps): JSX.Element {
  const whole = title ?? (typeof children === 'string' ? children : undefined);
  return (
    <div role="columnheader" className="jp-GpuFarmView-cell" data-kind={kind} title={whole}>
      {children}
    </div>
  );
}

/** The width in pixels of a column whose longest text has so many characters. */
export function columnWidth(characters: number): number {
  return Math.round(Math.min(Math.max(characters, 3), MOST_CHARACTERS) * 7.3) + 18;
}
