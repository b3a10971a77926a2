import React, { useState } from 'react';

import { trialCount } from '../format';
import { trans } from '../i18n';
import { Field, TextField } from '../launch/Field';
import { Notice } from '../Notice';
import type { IAxis } from './client';

export interface ITypedValues {
  parameter: string;
  values: string;
  /** For a parameter that is not swept yet. */
  earlier: string;
}

interface IValuesFormProps {
  axes: IAxis[];
  /** How many the sweep has. */
  trials: number;
  initial: ITypedValues;
  problem: string;
  onChange: (typed: ITypedValues) => void;
}

/** Asks which values to add to a sweep, and says how many trials each would add. */
export function ValuesForm(props: IValuesFormProps): JSX.Element {
  const { axes, trials, initial, problem, onChange } = props;
  const [typed, setTyped] = useState(initial);
  const change = (part: Partial<ITypedValues>) => {
    setTyped({ ...typed, ...part });
    onChange({ ...typed, ...part });
  };
  const axis = axes.find(({ name }) => name === typed.parameter);
  const each = trialCount(Math.round(trials / (axis?.count || 1)));
  return (
    <div className="jp-GpuFarm jp-GpuFarm-dialog jp-GpuFarm-stack">
      <Field
        label={trans.__('Parameter')}
        hint={axis?.values && trans.__('It has: %1', axis.values)}
      >
        {control => (
          <select
            {...control}
            value={typed.parameter}
            onChange={event => change({ parameter: event.target.value, earlier: '' })}
          >
            {axes.map(({ name, count }) => (
              <option key={name} value={name}>
                {count ? name : trans.__('%1 (not swept so far)', name)}
              </option>
            ))}
          </select>
        )}
      </Field>
      <TextField
        autoFocus
        label={trans.__('New values')}
        placeholder={trans.__('with commas between them')}
        hint={trans.__('Each adds about %1. The results so far stay.', each)}
        value={typed.values}
        onChange={values => change({ values })}
      />
      {axis?.count === 0 && (
        <TextField
          label={trans.__('The value that the trials so far had')}
          placeholder={trans.__("the code's default")}
          value={typed.earlier}
          onChange={earlier => change({ earlier })}
        />
      )}
      {problem && <Notice level="error">{problem}</Notice>}
    </div>
  );
}
