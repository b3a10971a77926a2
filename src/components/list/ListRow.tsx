import React from 'react';

import type { SweepView } from '../../api/types';
import { Button } from '../Button';
import { bytes, integer, spending, UNKNOWN } from '../format';
import { trans } from '../i18n';
import { StateBadge } from '../sweeps/Status';
import { Name } from '../view/grid/names';
import { launchTime } from './ListModel';

interface IListRowProps {
  sweep: SweepView;
  selected: boolean;
  onSelect: (selected: boolean) => void;
  onOpen: () => void;
  onFreeSpace: () => void;
}

export function ListRow(props: IListRowProps): JSX.Element {
  const { sweep, selected, onSelect, onOpen, onFreeSpace } = props;
  const { name, counts, size, stored_size } = sweep;
  return (
    <tr>
      <td>
        <input
          type="checkbox"
          aria-label={trans.__('Select %1', name)}
          checked={selected}
          onChange={event => onSelect(event.target.checked)}
        />
      </td>
      <th scope="row">
        <button type="button" className="jp-GpuFarm-link" aria-label={name} onClick={onOpen}>
          <Name text={name} />
        </button>
        <p className="jp-GpuFarm-description" data-brief title={sweep.description ?? undefined}>
          {[sweep.code, sweep.description].filter(Boolean).join(' · ')}
        </p>
      </th>
      <td>
        <StateBadge sweep={sweep} />
        <p className="jp-GpuFarm-minor">
          {trans.__('%1 of %2 done', integer(counts.done), integer(counts.total))}
          {counts.failed > 0 && `, ${trans.__('%1 failed', integer(counts.failed))}`}
        </p>
      </td>
      <td>
        {launchTime(sweep)}
        <p className="jp-GpuFarm-minor">{spending(sweep.usage, sweep.kind)}</p>
      </td>
      <td>
        {size === null ? UNKNOWN : bytes(size)}
        {stored_size ? (
          <p className="jp-GpuFarm-minor">{trans.__('+ %1 in storage', bytes(stored_size))}</p>
        ) : null}
      </td>
      <td>
        <Button aria-label={trans.__('Free space in %1', name)} onClick={onFreeSpace}>
          {trans.__('Free space…')}
        </Button>
      </td>
    </tr>
  );
}
