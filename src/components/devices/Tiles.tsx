import React, { Fragment, type KeyboardEvent, useState } from 'react';

import type { DeviceView } from '../../api/types';
import { whole } from '../format';
import { Glyph } from '../Glyph';
import { trans } from '../i18n';
import { Device, type IDeviceProps, vacancy } from './Device';
import { isBroken, isWasted } from './holdings';
import { Sparkline } from './Sparkline';

/** Many devices at a glance. A tile unfolds into its card. They share one tab stop. */
export function Tiles(
  props: Omit<IDeviceProps, 'device'> & { devices: DeviceView[] },
): JSX.Element {
  const { devices, ...rest } = props;
  const [unfolded, setUnfolded] = useState<string | null>(null);
  const [focused, setFocused] = useState<string | null>(null);
  const stop = devices.find(({ id }) => id === focused) ?? devices[0];
  return (
    <ul className="jp-GpuFarm-tiles">
      {devices.map(device => (
        <Fragment key={device.id}>
          <li>
            <button
              type="button"
              className="jp-GpuFarm-tile"
              data-wasted={isWasted(device)}
              data-broken={isBroken(device)}
              data-taken={device.taken_by !== null}
              tabIndex={device === stop ? 0 : -1}
              title={describe(device)}
              aria-label={describe(device)}
              aria-expanded={device.id === unfolded}
              onClick={() => setUnfolded(device.id === unfolded ? null : device.id)}
              onFocus={() => setFocused(device.id)}
              onKeyDown={moveFocus}
            >
              <span className="jp-GpuFarm-minor">{/[\d:]+$/.exec(device.label)?.[0]}</span>
              <Figure device={device} />
              <Sparkline history={device.history} />
            </button>
          </li>
          {device.id === unfolded && <Device device={device} {...rest} />}
        </Fragment>
      ))}
    </ul>
  );
}

function Figure({ device }: { device: DeviceView }): JSX.Element {
  if (device.lost) {
    return <Glyph name="error" />;
  }
  if (device.set_aside) {
    return <strong>{trans.__('aside')}</strong>;
  }
  if (device.taken_by !== null && device.trials.length === 0) {
    return <span className="jp-GpuFarm-minor">{trans.__('taken')}</span>;
  }
  return <strong>{isWasted(device) ? trans.__('idle') : whole(device.utilization, '%')}</strong>;
}

function describe(device: DeviceView): string {
  const trials = device.trials.map(trial => `${trial.sweep} ${trial.label}`).join('; ');
  const work = isBroken(device) || !trials ? vacancy(device) : trials;
  const load = whole(device.utilization, '%');
  return `${device.label}, ${device.shared ? trans.__('%1 of the whole GPU', load) : load}, ${work}`;
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const list = event.currentTarget.closest('ul');
  const tiles = [...(list?.querySelectorAll<HTMLElement>('.jp-GpuFarm-tile') ?? [])];
  const columns = tiles.filter(tile => tile.offsetTop === tiles[0]?.offsetTop).length;
  const at = tiles.indexOf(event.currentTarget);
  const moves: Record<string, number | undefined> = {
    ArrowLeft: at - 1,
    ArrowRight: at + 1,
    ArrowUp: at - columns,
    ArrowDown: at + columns,
    Home: 0,
    End: tiles.length - 1,
  };
  const to = moves[event.key];
  if (to !== undefined) {
    event.preventDefault();
    tiles[to]?.focus();
  }
}
