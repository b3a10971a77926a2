import React, { useMemo, useState } from 'react';

import { Button } from '../../Button';
import { figures } from '../../format';
import { trans } from '../../i18n';
import { Search } from '../controls';
import { type IConfigs, useConfigColumns } from '../grid/configs';
import { Cell, columnWidth, Heading, Rows } from '../grid/Rows';
import { brief } from '../values';
import { Swatch } from './Chart';
import { SLOTS } from './lines';

interface IPickerProps {
  configs: IConfigs;
  /** The configurations that come first in the list. */
  first: number[];
  /** The colour of each that is drawn. */
  slots: Map<number, number>;
  last: Map<number, number | null>;
  /** The metric by which those that the server chose are the best, if they are. */
  bestBy: string | null;
  onToggle: (config: number) => void;
  /** Absent while the server chooses. */
  onReset?: () => void;
}

/** The chart's legend, in which any configuration can be switched on or off. */
export function Picker(props: IPickerProps): JSX.Element {
  const { first, slots, last, bestBy, onToggle, onReset } = props;
  const { labels, keys } = props.configs;
  const columns = useConfigColumns(props.configs);
  const [query, setQuery] = useState('');
  const matching = useMemo(() => {
    const words = query.toLowerCase().match(/\S+/g) ?? [];
    const text = (config: number) => brief(labels[config] ?? '').toLowerCase();
    return new Set(keys.filter(config => words.every(w => text(config).includes(w))));
  }, [labels, keys, query]);
  const configs = useMemo(
    () => [...new Set([...first.filter(config => matching.has(config)), ...matching])],
    [matching, first],
  );
  const figure = figures([...last.values()]);
  const width = columnWidth(Math.max(5, ...[...last.values()].map(each => figure(each).length)));
  const header = (
    <>
      <Heading>
        <span className="jp-GpuFarm-unseen">{trans.__('Colour')}</span>
      </Heading>
      <Heading kind="number" title={trans.__('The mean at the last step')}>
        {trans.__('Last')}
      </Heading>
      {columns.header}
    </>
  );
  const following =
    bestBy === null
      ? trans.__('Showing the first that started; none is ranked. Click to choose.')
      : trans.__('Showing the best by %1. Click to choose.', bestBy);
  return (
    <div className="jp-GpuFarmView-picker">
      <Search label={trans.__('Find a configuration')} value={query} onChange={setQuery} />
      <Rows
        label={trans.__('Configurations to draw')}
        columns={`24px ${width}px ${columns.template}`}
        header={header}
        rows={configs.length}
        multiple
        selected={row => slots.has(configs[row] ?? -1)}
        onOpen={row => onToggle(configs[row] ?? 0)}
      >
        {row => {
          const config = configs[row] ?? 0;
          const value = slots.has(config) ? last.get(config) : undefined;
          return (
            <>
              <Cell>
                <Swatch slot={slots.get(config)} />
              </Cell>
              <Cell kind="number">{value === undefined ? '' : figure(value)}</Cell>
              {columns.cells(config)}
            </>
          );
        }}
      </Rows>
      <div className="jp-GpuFarm-line jp-GpuFarm-buttons">
        <span className="jp-GpuFarm-grow jp-GpuFarm-minor">
          {onReset ? trans.__('%1 chosen, of at most %2', slots.size, SLOTS) : following}
        </span>
        {onReset && <Button onClick={onReset}>{trans.__('Reset choice')}</Button>}
      </div>
    </div>
  );
}
