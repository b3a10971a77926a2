import React, { useMemo } from 'react';

import type { Matrix, TrialDetail } from '../../../api/types';
import { Button } from '../../Button';
import { Glyph } from '../../Glyph';
import { trans } from '../../i18n';
import { Notice } from '../../Notice';
import { Awaited, Choice } from '../controls';
import { type IPaneProps, useFetched } from '../pane';
import { resultText } from '../trials/table';
import { brief } from '../values';
import { stateOf, stateWord } from '../words';
import { Figures, Outputs } from './Files';
import { Locals, Mending, Revision } from './Failure';
import { Log, Traceback } from './Log';
import { Attempts, History, Pairs, Part } from './parts';
import { RepeatChoice } from './RepeatChoice';

/** The list of a configuration's seeds reaches this far to each side of the open one. */
const REACH = 250;

/** One trial in full. The last one stays until the next has come, so the focus can stay too. */
export function TrialPanel(props: IPaneProps & { id: string; onClose: () => void }): JSX.Element {
  const { client, matrix, id, go, beat, onClose } = props;
  const load = useMemo(() => async () => ({ id, detail: await client.trial(id) }), [client, id]);
  const { data: last, problem } = useFetched(load, beat);
  const data = last && (last.id === id || !problem) ? last.detail : null;
  const config = useMemo(() => (data ? findConfig(matrix, data) : -1), [matrix, data]);
  const position = data ? matrix.seeds.indexOf(data.trial.seed) : 0;
  const from = Math.max(0, position - REACH);
  const seeds = matrix.seeds.slice(from, position + REACH).map((seed, index) => {
    const state = stateWord(stateOf(matrix.states[config]?.[from + index]));
    return [`${config}-${from + index}`, `${seed} · ${state}`] as const;
  });
  return (
    <aside className="jp-GpuFarmView-trial" aria-label={trans.__('Trial')}>
      <header>
        <h3 title={matrix.labels[config]}>{brief(matrix.labels[config] ?? trans.__('Trial'))}</h3>
        <button type="button" title={trans.__('Close the trial')} onClick={onClose}>
          <Glyph name="failed" />
        </button>
        {data && config >= 0 && (
          <Choice
            label={trans.__('Seed')}
            value={seeds.some(([each]) => each === id) ? id : `${config}-${position}`}
            options={seeds}
            onChange={trial => go({ trial })}
          />
        )}
        <span className="jp-GpuFarm-code jp-GpuFarm-minor">{data?.trial.id}</span>
        <RepeatChoice {...{ matrix, config, position, go }} />
      </header>
      <div tabIndex={0} role="group" aria-label={trans.__('Details')}>
        {(!data || problem) && <Awaited problem={problem} />}
        {data && <Details key={data.trial.id} {...props} detail={data} config={config} />}
      </div>
    </aside>
  );
}

function findConfig({ parameters, values }: Matrix, { params }: TrialDetail): number {
  const own = parameters.map(name => (Object.hasOwn(params, name) ? params[name] : null));
  return values.findIndex(row => row.every((text, index) => text === own[index]));
}

function Details(props: IPaneProps & { detail: TrialDetail; config: number }): JSX.Element {
  const { client, sweep, detail, config, beat, actions } = props;
  const { trial, params, attempts, devices } = detail;
  const results = [
    ...Object.entries(trial.metrics).map(([name, value]) => [name, resultText(value)]),
    ...Object.entries(trial.at_best).map(([name, value]) => [
      trans.__('%1 at the best epoch', name),
      resultText(value),
    ]),
    ...Object.keys(trial.arrays).map(name => [name, trans.__('an array')]),
  ];
  return (
    <>
      {trial.error && (
        <Notice level={trial.state === 'failed' ? 'error' : 'info'}>{trial.error}</Notice>
      )}
      {trial.reason && (
        <Notice level="info">
          {trial.reason}
          {config >= 0 && (
            <Button disabled={beat === null} onClick={() => actions.resume({ stopped: [config] })}>
              {trans.__('Run its stopped trials')}
            </Button>
          )}
        </Notice>
      )}
      <Revision trial={trial} sweep={sweep} />
      <Mending {...{ detail, sweep, actions }} disabled={beat === null} />
      {trial.traceback && <Traceback text={trial.traceback} />}
      <Locals frames={trial.frames} />
      <div className="jp-GpuFarmView-facts">
        <Pairs title={trans.__('Parameters')} pairs={Object.entries(params)} />
        <Pairs title={trans.__('Results')} pairs={results} />
      </div>
      <Figures client={client} detail={detail} />
      {attempts.length === 0 ? (
        <p className="jp-GpuFarm-minor">
          {trial.state === 'queued'
            ? trans.__('It has not started.')
            : trans.__('It never started.')}
        </p>
      ) : (
        <Part title={trans.__('Log')}>
          <Log client={client} trial={trial.id} version={beat} />
        </Part>
      )}
      {devices.length > 0 && (
        <Part title={sweep.kind === 'gpu' ? trans.__('GPU (whole device)') : trans.__('CPU slot')}>
          <History devices={devices} />
        </Part>
      )}
      {attempts.length > 0 && (
        <Part title={trans.__('Attempts')}>
          <Attempts attempts={attempts} />
        </Part>
      )}
      <Outputs client={client} detail={detail} />
    </>
  );
}
