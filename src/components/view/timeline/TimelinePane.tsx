import React, { type CSSProperties, useDeferredValue, useMemo, useState } from 'react';

import { integer } from '../../format';
import { trans } from '../../i18n';
import { Empty } from '../../Notice';
import { Awaited, Bar, Choice } from '../controls';
import { useCursor } from '../grid/useCursor';
import { type IPaneProps, useFetched } from '../pane';
import { useBox } from '../useBox';
import { deviceName, elapsed } from '../words';
import { lanes, ticks } from './lanes';
import { describe, SpanBar } from './SpanBar';

/** In pixels: the column of names, and the least bar that has room for detail. */
const [NAMES, ROOMY] = [120, 22];
/** A lane's height in the style sheet, and how many beyond those in view have their bars. */
const [LANE, SPARE_LANES] = [32, 3];
const ZOOMS = ['1', '4', '16', '64'].map(zoom => [zoom, `${zoom}×`] as const);

/** Which trial ran on which device, and how busy it kept it. A gap is time that nothing used. */
export function TimelinePane({ client, sweep, place, go, beat }: IPaneProps): JSX.Element {
  const { data, problem } = useFetched(client.timeline, beat);
  const [zoom, setZoom] = useState('1');
  const rows = useMemo(() => (data ? lanes(data) : []), [data]);
  const [element, setElement] = useState<HTMLElement | null>(null);
  const [top, setTop] = useState(0);
  const box = useDeferredValue(useBox(element));
  const width = Math.max(0, box.width - NAMES) * Number(zoom);
  const cursor = useCursor({
    rows: rows.length,
    stops: row => rows[row]?.spans.length ?? 0,
    onOpen: (row, column) => go({ trial: rows[row]?.spans[column]?.trial ?? null }),
  });
  if (!data) {
    return <Awaited problem={problem} />;
  }
  if (rows.length === 0) {
    return <Empty title={trans.__('No trial has started')} />;
  }
  const start = Math.min(...data.spans.map(span => span.start));
  const length = Math.max(...data.spans.map(span => span.end - start), 1);
  const share = (seconds: number) => `${(100 * seconds) / length}%`;
  const scale = { '--gf-start': start - sweep.created, '--gf-length': length } as CSSProperties;
  const isNear = (row: number) =>
    row === cursor.row ||
    (row >= top - SPARE_LANES && row <= top + box.height / LANE + SPARE_LANES);
  const current = rows[cursor.row]?.spans[cursor.column];
  return (
    <>
      <Bar problem={problem}>
        <Choice label={trans.__('Zoom')} value={zoom} options={ZOOMS} onChange={setZoom} />
        <span className="jp-GpuFarm-minor">
          {trans.__('From %1.', new Date(1000 * start).toLocaleString())}{' '}
          {data.left_out > 0 &&
            trans._n(
              '%2 earlier run is not shown.',
              '%2 earlier runs are not shown.',
              data.left_out,
              integer(data.left_out),
            )}
        </span>
        <ul className="jp-GpuFarmView-key">
          <li>
            {sweep.kind === 'gpu' ? trans.__('GPU idle') : trans.__('CPU idle')}{' '}
            <span className="jp-GpuFarmView-ramp" data-full /> {trans.__('Fully busy')}
          </li>
          <li>
            <span className="jp-GpuFarmView-ramp" data-unknown /> {trans.__('Not measured')}
          </li>
        </ul>
      </Bar>
      <div
        {...cursor.gridProps}
        ref={setElement}
        className="jp-GpuFarmView-timeline"
        aria-label={trans.__('Timeline')}
        onScroll={event => setTop(Math.floor(event.currentTarget.scrollTop / LANE))}
      >
        <div role="rowgroup" style={{ ...scale, width: `${zoom}00%` }}>
          <div className="jp-GpuFarmView-ruler" aria-hidden="true">
            <div />
            <div>
              {ticks(length, Math.max(2, width / 90)).map(seconds => (
                <span key={seconds} style={{ left: share(seconds) }}>
                  {elapsed(seconds)}
                </span>
              ))}
            </div>
          </div>
          {rows.map(({ device, first, spans }, row) => (
            <div key={row} role="row">
              <div role="rowheader" title={device}>
                <span className={first ? undefined : 'jp-GpuFarm-unseen'}>
                  {deviceName(device) || trans.__('No device')}
                </span>
                {first && data.set_aside.includes(device) && (
                  <strong
                    title={trans.__('Trials failed on it and worked elsewhere, so it gets no more')}
                  >
                    {trans.__('Set aside')}
                  </strong>
                )}
              </div>
              <div role="none">
                {(isNear(row) ? spans : []).map((span, column) => {
                  const { id, onClick } = cursor.stopProps(row, column);
                  return (
                    <div key={`${span.trial}-${span.attempt}`} role="none" onClick={onClick}>
                      <SpanBar
                        span={span}
                        origin={sweep.created}
                        roomy={(width * (span.end - span.start)) / length >= ROOMY}
                        selected={span.trial === place.trial}
                        cursorId={id}
                      />
                    </div>
                  );
                })}
              </div>
            </div>
          ))}
        </div>
      </div>
      <p className="jp-GpuFarmView-caption jp-GpuFarm-minor">{current && describe(current)}</p>
    </>
  );
}
