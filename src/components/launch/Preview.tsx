import React from 'react';

import type { DeviceView, Plan, Refusal, Shipment } from '../../api/types';
import { bytes, duration, integer, spending } from '../format';
import { Glyph } from '../Glyph';
import { trans } from '../i18n';
import { Notes, Notice } from '../Notice';

interface IPreviewProps {
  plan?: Plan;
  refused: boolean;
  shipment: { value?: Shipment; refusal?: Refusal };
  kind: DeviceView['kind'];
  /** Some trials may be stopped. */
  atMost: boolean;
}

const FILES_SHOWN = 12;

/** What a launch would run, ship and cost, and what is doubtful about it. */
export function Preview({ plan, refused, shipment, kind, atMost }: IPreviewProps): JSX.Element {
  const notes = plan ? [...plan.notes, ...(shipment.value?.notes ?? [])] : [];
  const estimate = plan?.estimate;
  return (
    <>
      <Notes notes={[...new Map(notes.map(note => [note.text, note])).values()]} />
      {plan && !refused && shipment.refusal && (
        <Notice level="warning">{shipment.refusal.message}</Notice>
      )}
      <div className="jp-GpuFarm-preview">
        <p role="status">{refused ? trans.__('Not ready: see the message above') : total(plan)}</p>
        {estimate && (
          <p
            className="jp-GpuFarm-minor"
            title={trans.__(
              'From the trials of %1. It leaves out the wait for workers.',
              estimate.based_on,
            )}
          >
            {trans.__(
              'About %1 · %2',
              duration(estimate.seconds),
              spending(
                {
                  held_hours: estimate.gpu_hours,
                  used_hours: estimate.gpu_hours,
                  cost: estimate.cost,
                },
                kind,
              ),
            )}
            {atMost && ` ${trans.__('if no trial is stopped')}`}
          </p>
        )}
        {plan && !estimate && (
          <p className="jp-GpuFarm-minor">{trans.__('Time and cost show after one trial.')}</p>
        )}
        {plan && shipment.value && <Shipped shipment={shipment.value} />}
        {plan && !shipment.value && (
          // Keep the line's height, so that the buttons don't move when the answer comes.
          <p className="jp-GpuFarm-minor">
            {shipment.refusal
              ? trans.__('What is shipped is not known.')
              : trans.__('Finding what to ship…')}
          </p>
        )}
      </div>
    </>
  );
}

function total(plan: Plan | undefined): string {
  if (!plan) {
    return trans.__('Counting trials…');
  }
  const { configurations: configs, seeds } = plan;
  return [
    trans._n('%2 configuration', '%2 configurations', configs, integer(configs)),
    trans._n('%2 seed', '%2 seeds', seeds, integer(seeds)),
  ].join(' × ');
}

function Shipped({ shipment: { files, size } }: { shipment: Shipment }): JSX.Element {
  if (files.length === 0) {
    return (
      <p className="jp-GpuFarm-minor">{trans.__('Ships %1 of code and values', bytes(size))}</p>
    );
  }
  const largest = [...files].sort((a, b) => b.size - a.size).slice(0, FILES_SHOWN);
  const rest = files.length - largest.length;
  return (
    <details className="jp-GpuFarm-more jp-GpuFarm-minor">
      <summary>
        <Glyph name="caret" />
        {trans._n(
          'Ships %1 file, %2 in all',
          'Ships %1 files, %2 in all',
          files.length,
          bytes(size),
        )}
      </summary>
      <ul aria-label={trans.__('Shipped files')}>
        {largest.map(file => (
          <li key={file.name} className="jp-GpuFarm-line">
            <span className="jp-GpuFarm-code jp-GpuFarm-fill" title={file.name}>
              {file.name}
            </span>
            {bytes(file.size)}
          </li>
        ))}
        {rest > 0 && <li>{trans._n('and %1 smaller file', 'and %1 smaller files', rest)}</li>}
      </ul>
    </details>
  );
}
