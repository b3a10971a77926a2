import React, { type ReactNode, useMemo, useState } from 'react';

import type { DeviceHistory, Span } from '../../../api/types';
import { Glyph } from '../../Glyph';
import { trans } from '../../i18n';
import { Choice } from '../controls';
import { Chart } from '../curves/Chart';
import { hasPoints, type ILine, SLOTS } from '../curves/lines';
import { deviceName, elapsed, stateWord } from '../words';

export function Part({ title, children }: { title: string; children: ReactNode }): JSX.Element {
  return (
    <section className="jp-GpuFarm-stack" aria-label={title}>
      <h4>{title}</h4>
      {children}
    </section>
  );
}

export function Pairs({ title, pairs }: { title: string; pairs: string[][] }): JSX.Element | null {
  return pairs.length === 0 ? null : (
    <Part title={title}>
      <dl className="jp-GpuFarmView-pairs">
        {pairs.map(([name, text]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{text}</dd>
          </div>
        ))}
      </dl>
    </Part>
  );
}

export function Attempts({ attempts }: { attempts: Span[] }): JSX.Element {
  return (
    <ol className="jp-GpuFarmView-list">
      {attempts.map(({ attempt, outcome, start, end, devices, error }) => (
        <li key={attempt}>
          <span className="jp-GpuFarm-badge">
            {attempt}. <Glyph name={outcome === 'lost' ? 'warning' : outcome} />
            {stateWord(outcome)}
          </span>
          <span className="jp-GpuFarm-fill jp-GpuFarm-code" title={devices.join('\n')}>
            {devices.length > 1 && trans.__('%1 devices: ', devices.length)}
            {devices.map(deviceName).join(', ')}
          </span>
          <span className="jp-GpuFarm-minor" title={new Date(1000 * start).toLocaleString()}>
            {elapsed(end - start)}
          </span>
          {error && attempts.length > 1 && <p className="jp-GpuFarm-code">{error}</p>}
        </li>
      ))}
    </ol>
  );
}

type Figure = Exclude<keyof DeviceHistory, 'device'>;

/** One reading at a time, with a line for each of the trial's devices. */
export function History({ devices }: { devices: DeviceHistory[] }): JSX.Element {
  const [figure, setFigure] = useState<Figure>('utilization');
  const lines = useMemo(() => {
    const unit = figure === 'memory_used' ? 2 ** 30 : 1;
    return devices.map((device, index): ILine => ({
      label: deviceName(device.device),
      slot: index % SLOTS,
      points: device[figure].map(([x, y]) => [x, y === null ? null : y / unit]),
    }));
  }, [devices, figure]);
  const words: Record<Figure, string> = {
    utilization: trans.__('Utilization (%)'),
    memory_used: trans.__('Memory (GiB)'),
    power: trans.__('Power (W)'),
    temperature: trans.__('Temperature (°C)'),
  };
  return (
    <>
      <Choice
        label={trans.__('Reading')}
        value={figure}
        options={Object.entries(words) as [Figure, string][]}
        onChange={setFigure}
      />
      {hasPoints(lines) ? (
        <Chart
          label={trans.__('%1 against seconds', words[figure])}
          lines={lines}
          ceiling={figure === 'utilization' ? 100 : 0.01}
          at={seconds => trans.__('After %1 s', seconds)}
        />
      ) : (
        <p className="jp-GpuFarm-minor">{trans.__('This device does not measure that.')}</p>
      )}
    </>
  );
}
