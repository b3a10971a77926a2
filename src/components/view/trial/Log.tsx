import React, { createRef, type CSSProperties, memo, PureComponent, useMemo } from 'react';

import type { SweepClient } from '../../../api/sweepClient';
import { trans } from '../../i18n';
import { Notice } from '../../Notice';
import { useFetched } from '../pane';
import { tail } from './tail';
import { type IRun, Terminal } from './terminal';

const Line = memo(function Line({ runs }: { runs: IRun[] }): JSX.Element {
  return (
    <div>
      {runs.map(({ text, style: { colour, background, marks } }, index) => {
        const style = {
          '--gf-ink': colour && `rgb(${colour})`,
          '--gf-fill': background && `rgb(${background})`,
        } as CSSProperties;
        return colour || background || marks ? (
          <span key={index} data-marks={marks} style={style}>
            {text}
          </span>
        ) : (
          text
        );
      })}
    </div>
  );
});

interface IScreenProps {
  label: string;
  lines: IRun[][];
  first?: number;
}

/** Follows the end unless the reader scrolls away. A class: no hook runs before an update. */
class Screen extends PureComponent<IScreenProps> {
  getSnapshotBeforeUpdate(): boolean {
    const node = this._node.current;
    return node !== null && node.scrollHeight - node.scrollTop - node.clientHeight < 8;
  }

  componentDidMount(): void {
    this._toEnd();
  }

  componentDidUpdate(_props: unknown, _state: unknown, wasAtEnd: boolean): void {
    if (wasAtEnd) {
      this._toEnd();
    }
  }

  render(): JSX.Element {
    const { label, lines, first = 0 } = this.props;
    return (
      <div
        ref={this._node}
        className="jp-GpuFarmView-screen"
        role="log"
        aria-live="off"
        aria-label={label}
        tabIndex={0}
      >
        {lines.map((runs, index) => (
          <Line key={first + index} runs={runs} />
        ))}
      </div>
    );
  }

  private _toEnd(): void {
    const node = this._node.current;
    if (node) {
      node.scrollTop = node.scrollHeight;
    }
  }

  private readonly _node = createRef<HTMLDivElement>();
}

export function Traceback({ text }: { text: string }): JSX.Element {
  const lines = useMemo(() => {
    const terminal = new Terminal();
    terminal.write(text.trimEnd());
    return terminal.lines;
  }, [text]);
  return <Screen label={trans.__('Traceback')} lines={lines} />;
}

interface ILogProps {
  client: SweepClient;
  trial: string;
  version: number | null;
}

export function Log({ client, trial, version }: ILogProps): JSX.Element {
  const load = useMemo(() => tail(client, trial), [client, trial]);
  const { data, problem } = useFetched(load, version);
  const empty = data?.lines.length === 0;
  return (
    <>
      {problem && <Notice level="error">{problem}</Notice>}
      {empty && <p className="jp-GpuFarm-minor">{trans.__('It has printed nothing.')}</p>}
      {data && !empty && (
        <>
          <Screen label={trans.__('Log')} lines={data.lines} first={data.first} />
          <p className="jp-GpuFarm-minor">
            {data.cut && `${trans.__('Only the last lines are shown.')} `}
            <a href={client.logLink(trial)} download={`${client.name}-${trial}.log`}>
              {trans.__('Download the whole log')}
            </a>
          </p>
        </>
      )}
    </>
  );
}
