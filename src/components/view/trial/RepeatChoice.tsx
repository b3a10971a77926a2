import React, { useMemo } from 'react';

import { trans } from '../../i18n';
import { Choice } from '../controls';
import { repeatsOf } from '../grid/configs';
import type { IPaneProps } from '../pane';
import { brief } from '../values';

interface IRepeatChoiceProps extends Pick<IPaneProps, 'matrix' | 'go'> {
  config: number;
  /** Of the open trial's seed. */
  position: number;
}

/** Leads from a trial to the other repeats of its configuration, such as the other folds. */
export function RepeatChoice(props: IRepeatChoiceProps): JSX.Element | null {
  const { matrix, config, position, go } = props;
  const { average_over, parameters, values, states, leads } = matrix;
  const repeats = useMemo(() => repeatsOf({ leads }, config), [leads, config]);
  if (repeats.length < 2) {
    return null;
  }
  const words = (index: number) => {
    const own = average_over.flatMap(name => values[index]?.[parameters.indexOf(name)] ?? []);
    const text = own.map(brief).join(', ');
    return states[index]?.includes('f') ? trans.__('%1 · has a failed trial', text) : text;
  };
  return (
    <Choice
      label={average_over.join(', ')}
      value={String(config)}
      options={repeats.map(index => [String(index), words(index)] as const)}
      onChange={index => go({ trial: `${index}-${position}` })}
    />
  );
}
