import React, { useCallback, useState } from 'react';

import type { SweepView } from '../../api/types';
import { Glyph } from '../Glyph';
import { trans } from '../i18n';
import { TextField } from '../launch/Field';
import { Empty, Notice } from '../Notice';
import { useAnswer } from '../useAnswer';
import { type ISweepProps, SweepRow } from './SweepRow';

type Props = Omit<ISweepProps, 'sweep'> & { sweeps: SweepView[] };

/** More would push the GPUs out of view. */
const ENDED_SHOWN = 2;
const OLDER_SHOWN = 20;
const OLDER_RANKED = 4;
const FILTER_FROM = 5;

export function SweepList({ sweeps, ...rest }: Props): JSX.Element {
  const [unfolded, setUnfolded] = useState(false);
  if (sweeps.length === 0) {
    return (
      <Empty title={trans.__('No sweeps yet')}>
        {trans.__('Launch one above, or with %1.', '%gpufarm run')}
      </Empty>
    );
  }
  const older = sweeps
    .filter(({ state }) => state === 'finished' || state === 'cancelled')
    .slice(ENDED_SHOWN);
  const recent = sweeps.filter(sweep => !older.includes(sweep));
  return (
    <>
      <Rows sweeps={recent} {...rest} />
      <div className="jp-GpuFarm-sweepsFoot">
        {older.length > 0 && (
          <button
            type="button"
            className="jp-GpuFarm-toggle"
            aria-expanded={unfolded}
            onClick={() => setUnfolded(!unfolded)}
          >
            <Glyph name="caret" />
            {trans.__('Older sweeps')}
          </button>
        )}
        <button
          type="button"
          className="jp-GpuFarm-link"
          title={trans.__('Search, compare and delete sweeps, in a tab')}
          onClick={rest.shell.listSweeps}
        >
          {trans.__('All sweeps')}
        </button>
      </div>
      {older.length > 0 && unfolded && <Older sweeps={older} recent={recent} {...rest} />}
    </>
  );
}

function Rows({ sweeps, ...rest }: Props): JSX.Element {
  return (
    <ul className="jp-GpuFarm-sweeps">
      {sweeps.map(sweep => (
        <SweepRow key={sweep.name} sweep={sweep} {...rest} />
      ))}
    </ul>
  );
}

/** The overview holds only the latest few. The rest are fetched when they are asked for. */
function Older({ sweeps, recent, ...rest }: Props & { recent: SweepView[] }): JSX.Element {
  const { client, stale } = rest;
  const [filter, setFilter] = useState('');
  const live = [...recent, ...sweeps].map(sweep => sweep.name);
  const all = useAnswer(
    useCallback(() => client.sweeps(), [client]),
    live,
    { enabled: !stale },
  );
  const older = [...sweeps, ...(all.value ?? []).filter(({ name }) => !live.includes(name))];
  const wanted = filter.trim().toLowerCase();
  const found = older.filter(({ name, code }) => `${name} ${code}`.toLowerCase().includes(wanted));
  return (
    <>
      {(older.length >= FILTER_FROM || filter || all.refusal) && (
        <div className="jp-GpuFarm-banner jp-GpuFarm-stack">
          <TextField
            label={trans.__('Find')}
            placeholder={trans.__('name or code')}
            hint={trans.__('%1 of %2 shown', Math.min(found.length, OLDER_SHOWN), older.length)}
            value={filter}
            onChange={setFilter}
          />
          {all.refusal && <Notice level="error">{all.refusal.message}</Notice>}
        </div>
      )}
      <Rows sweeps={found.slice(0, OLDER_SHOWN)} {...rest} unranked={found.length > OLDER_RANKED} />
    </>
  );
}
