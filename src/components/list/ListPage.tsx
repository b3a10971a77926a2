import React, { useRef, useState, useSyncExternalStore } from 'react';

import type { SweepView } from '../../api/types';
import { Button } from '../Button';
import { Confirm } from '../Confirm';
import { bytes, integer } from '../format';
import { trans } from '../i18n';
import { Empty, Notice } from '../Notice';
import { useAttempt } from '../useAttempt';
import { useKeptFocus } from '../useKeptFocus';
import { Search } from '../view/controls';
import { listed, type ListModel, type Order } from './ListModel';
import { ListRow } from './ListRow';

export interface IListActions {
  open: (name: string) => void;
  compare: (names: string[]) => Promise<unknown>;
  freeSpace: (name: string) => Promise<unknown>;
  delete: (name: string) => Promise<unknown>;
}

const MOST_ROWS = 200;

/** A name can pass to a new sweep, which must not inherit the tick of the old one. */
const keyOf = ({ name, created }: SweepView) => `${created} ${name}`;
const totalSize = (sweeps: SweepView[]) => bytes(sweeps.reduce((n, s) => n + (s.size ?? 0), 0));

/** All sweeps, to search, open, compare and delete. */
export function ListPage(props: { model: ListModel; actions: IListActions }): JSX.Element {
  const { model, actions } = props;
  const { sweeps, problem, search, order } = useSyncExternalStore(model.subscribe, model.get);
  const [ticked, setTicked] = useState<string[]>([]);
  const [confirming, setConfirming] = useState(false);
  const { run, refusal, working } = useAttempt();
  const root = useKeptFocus<HTMLDivElement>();
  const opener = useRef<HTMLButtonElement>(null);

  const found = listed(sweeps ?? [], search, order);
  const selected = (sweeps ?? []).filter(sweep => ticked.includes(keyOf(sweep)));
  const names = selected.map(({ name }) => name);
  const active = selected.find(({ state }) => state === 'running' || state === 'paused');
  const change = (work: () => Promise<unknown>) => run(() => work().finally(() => model.refresh()));
  const tick = (key: string, on: boolean) => {
    setConfirming(false);
    setTicked(on ? [...ticked, key] : ticked.filter(each => each !== key));
  };
  const deleteAll = async () => {
    for (const name of names) {
      await actions.delete(name);
    }
  };
  const heading = (by: Order, title: string, width?: number) => (
    <th
      style={{ width }}
      aria-sort={order !== by ? undefined : by === 'name' ? 'ascending' : 'descending'}
    >
      <button type="button" className="jp-GpuFarm-toggle" onClick={() => model.show({ order: by })}>
        {title}
        {order === by && <span aria-hidden>{by === 'name' ? '↑' : '↓'}</span>}
      </button>
    </th>
  );

  return (
    <div ref={root} className="jp-GpuFarm jp-GpuFarmView jp-GpuFarmList">
      {problem && <Notice level="error">{problem}</Notice>}
      {refusal && <Notice level="error">{refusal.message}</Notice>}
      <div className="jp-GpuFarm-buttons">
        <Search
          label={trans.__('Search sweeps')}
          hint={trans.__('Search by name, code, description or date')}
          value={search}
          onChange={text => model.show({ search: text })}
        />
        <Button
          glyph="chart"
          title={trans.__('Tick two or more sweeps to see them on one leaderboard')}
          disabled={names.length < 2}
          onClick={() => run(() => actions.compare(names))}
        >
          {trans.__('Compare')}
        </Button>
        <Button
          ref={opener}
          glyph="remove"
          title={trans.__('Tick the sweeps to delete')}
          disabled={names.length === 0 || Boolean(active)}
          aria-disabled={working}
          aria-expanded={confirming}
          onClick={() => setConfirming(!confirming && !working)}
        >
          {trans.__('Delete…')}
        </Button>
        <span className="jp-GpuFarm-minor" role="status">
          {[
            sweeps &&
              trans._n(
                '%2 sweep, %3',
                '%2 sweeps, %3',
                found.length,
                integer(found.length),
                totalSize(found),
              ),
            names.length > 0 && trans.__('%1 selected', integer(names.length)),
            active && trans.__('%1 must be cancelled before it can be deleted', active.name),
          ]
            .filter(Boolean)
            .join(' · ')}
        </span>
      </div>
      {confirming && names.length > 0 && (
        <Confirm
          question={trans.__('Delete the selected sweeps?')}
          warning={trans.__(
            'All results, logs and files of %1 will be deleted for good (%2). Files in storage stay.',
            names.join(', '),
            totalSize(selected),
          )}
          verb={trans._n('Delete %1 sweep', 'Delete %1 sweeps', names.length)}
          onConfirm={() => change(deleteAll)}
          onClose={() => {
            setConfirming(false);
            opener.current?.focus();
          }}
        />
      )}
      {!sweeps && !problem && <Empty title={trans.__('Loading…')} />}
      {sweeps && found.length === 0 && (
        <Empty title={sweeps.length ? trans.__('No sweep matches') : trans.__('No sweeps yet')} />
      )}
      {found.length > 0 && (
        <div className="jp-GpuFarmList-table">
          <table aria-label={trans.__('All sweeps')}>
            <thead>
              <tr>
                <th style={{ width: 36 }}>
                  <span className="jp-GpuFarm-unseen">{trans.__('Selected')}</span>
                </th>
                {heading('name', trans.__('Name'))}
                <th style={{ width: 160 }}>{trans.__('State')}</th>
                {heading('launched', trans.__('Launched'), 170)}
                {heading('size', trans.__('Size'), 110)}
                <th style={{ width: 110 }}>
                  <span className="jp-GpuFarm-unseen">{trans.__('Actions')}</span>
                </th>
              </tr>
            </thead>
            <tbody>
              {found.slice(0, MOST_ROWS).map(sweep => (
                <ListRow
                  key={keyOf(sweep)}
                  sweep={sweep}
                  selected={selected.includes(sweep)}
                  onSelect={on => tick(keyOf(sweep), on)}
                  onOpen={() => actions.open(sweep.name)}
                  onFreeSpace={() => change(() => actions.freeSpace(sweep.name))}
                />
              ))}
            </tbody>
          </table>
          {found.length > MOST_ROWS && (
            <Empty title={trans.__('The first %1 are shown. Search for the others.', MOST_ROWS)} />
          )}
        </div>
      )}
    </div>
  );
}
