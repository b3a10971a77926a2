import React, { useMemo, useState } from 'react';

import type { SweepClient } from '../../../api/sweepClient';
import type { TrialDetail } from '../../../api/types';
import { bytes } from '../../format';
import { trans } from '../../i18n';
import { Notice } from '../../Notice';
import { Choice } from '../controls';
import { type ISeries, seriesOf, SHOWN } from './figures';
import { Part } from './parts';

interface IFilesProps {
  client: SweepClient;
  detail: TrialDetail;
}

/** The figures that a trial reported or showed, one name and one step at a time. */
export function Figures(props: IFilesProps): JSX.Element | null {
  const { figures } = props.detail;
  const all = useMemo(() => seriesOf(figures), [figures]);
  const [name, setName] = useState('');
  const series = all.find(each => each.name === name) ?? all[0];
  return !series ? null : (
    <Part title={trans.__('Figures')}>
      {all.length > 1 && (
        <Choice
          label={trans.__('Figure')}
          value={series.name}
          options={all.map(each => each.name)}
          onChange={setName}
        />
      )}
      <Steps key={series.name} {...props} series={series} />
    </Part>
  );
}

function Steps({ client, detail, series }: IFilesProps & { series: ISeries }): JSX.Element | null {
  const { name, figures } = series;
  const [wanted, setWanted] = useState(Infinity);
  const [broken, setBroken] = useState('');
  const index = Math.min(wanted, figures.length - 1);
  const figure = figures[index];
  if (!figure) {
    return null;
  }
  let caption = figure.step === null ? name : trans.__('%1 at step %2', name, figure.step);
  if (name === SHOWN) {
    caption = trans.__('Figure %1 of %2', index + 1, figures.length);
  }
  const link = client.outputLink(detail.trial.id, figure.file);
  // Another attempt has figures of the same names, which the browser must not take from its cache.
  const source = `${link}${link.includes('?') ? '&' : '?'}attempt=${detail.trial.attempts}`;
  return (
    <>
      <div className="jp-GpuFarmView-steps">
        {figures.length > 1 && (
          <input
            type="range"
            max={figures.length - 1}
            value={index}
            aria-label={name === SHOWN ? trans.__('Figure number') : trans.__('Step')}
            aria-valuetext={caption}
            onChange={event => setWanted(Number(event.target.value))}
          />
        )}
        <span className="jp-GpuFarm-minor">{caption}</span>
        <a className="jp-GpuFarm-fixed jp-GpuFarm-minor" href={link} download>
          {trans.__('Download')}
        </a>
      </div>
      {broken === source ? (
        <Notice level="warning">{trans.__('%1 could not be shown.', figure.file)}</Notice>
      ) : (
        // A trial can write anything under this name. An <img> draws it or fails, and runs nothing.
        <img
          className="jp-GpuFarmView-trialFigure"
          src={source}
          alt={caption}
          onError={() => setBroken(source)}
        />
      )}
    </>
  );
}

/** The files that a trial left, or why they are not here. */
export function Outputs({ client, detail }: IFilesProps): JSX.Element | null {
  const { trial, figures, storage } = detail;
  const outputs = detail.outputs.filter(output => !figures.includes(output.name));
  if (!trial.pruned && !storage && outputs.length === 0) {
    return null;
  }
  return (
    <Part title={trans.__('Outputs')}>
      {trial.pruned && (
        <Notice level="info">
          {trans.__(
            'Its files and figures were deleted to free space. Its results, curves and log are kept.',
          )}
        </Notice>
      )}
      {!trial.pruned && storage && (
        <>
          <p className="jp-GpuFarm-minor">
            {trans.__(
              "Its files are in the sweep's storage, so they are not shown here. Any figures are in the folder %1 there.",
              '"figures"',
            )}
          </p>
          <p className="jp-GpuFarm-code jp-GpuFarm-snippet">{storage}</p>
        </>
      )}
      {outputs.length > 0 && (
        <ul className="jp-GpuFarmView-list">
          {outputs.map(({ name, size }) => (
            <li key={name}>
              <span className="jp-GpuFarm-fill">
                <a href={client.outputLink(trial.id, name)} download title={name}>
                  {name}
                </a>
              </span>
              <span className="jp-GpuFarm-minor">{bytes(size)}</span>
            </li>
          ))}
        </ul>
      )}
    </Part>
  );
}
