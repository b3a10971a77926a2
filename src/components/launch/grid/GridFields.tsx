import React, { useState } from 'react';

import type { Plan } from '../../../api/types';
import { Button } from '../../Button';
import { trans } from '../../i18n';
import type { IInspected } from '../checks/useInspection';
import { gridParameters, type IFieldsProps } from '../draft';
import { TextField, TextInput } from '../Field';
import { ConfigField } from './ConfigField';
import { ParameterField } from './ParameterField';

/** With more parameters than this, there is a field to find one. */
const FEW = 8;

/** A field for each parameter of the code. They scroll, so that what follows stays in view. */
export function GridFields(
  props: IFieldsProps & { inspected: IInspected; plan?: Plan },
): JSX.Element {
  const { inspected, draft, plan, errorFor, doubtFor, onEdit } = props;
  const { signature } = inspected;
  const [sought, setSought] = useState('');
  const parameters = gridParameters(signature, draft);
  const isLong = parameters.length > FEW;
  const matches = (name: string) => name.toLowerCase().includes(sought.trim().toLowerCase());
  const shown = parameters.filter(
    ({ name }) => !isLong || matches(name) || errorFor(`grid.${name}`) || doubtFor(`grid.${name}`),
  );
  const grammar = trans.__(
    'For example 1e-3, 1e-2 or range(1, 5), and in a search loguniform(1e-4, 1e-1). A blank field keeps the default.',
  );
  return (
    <div
      className="jp-GpuFarm-group jp-GpuFarm-gridFields"
      role="group"
      aria-label={trans.__('Values to try')}
    >
      <p className="jp-GpuFarm-legend">
        <strong>{trans.__('Values to try')}</strong>
        {parameters.length > 0 && <span title={grammar}>{trans.__('with commas between')}</span>}
      </p>
      {isLong && (
        <div
          className="jp-GpuFarm-find"
          onKeyDown={event => event.key === 'Enter' && event.preventDefault()}
        >
          <TextInput
            aria-label={trans.__('Find a parameter')}
            placeholder={trans.__('Find one of %1 parameters', parameters.length)}
            value={sought}
            onChange={setSought}
          />
        </div>
      )}
      <div className="jp-GpuFarm-parameters">
        {shown.map(({ name, ...rest }) => (
          <ParameterField
            key={name}
            parameter={{ name, ...rest }}
            value={draft.grid.get(name) ?? ''}
            axis={plan?.axes.find(axis => axis.name === name)}
            searching={Boolean(draft.options.search)}
            error={errorFor(`grid.${name}`)}
            doubt={doubtFor(`grid.${name}`)}
            onChange={value => onEdit({ grid: new Map(draft.grid).set(name, value) })}
            onRemove={() => onEdit({ extra: draft.extra.filter(other => other !== name) })}
          />
        ))}
        {signature.takes_any || (isLong && draft.options.config?.trim()) ? (
          <AddParameter
            onAdd={name => {
              setSought('');
              onEdit({ extra: [...new Set([...draft.extra, name])] });
            }}
          />
        ) : (
          shown.length === 0 && (
            <p className="jp-GpuFarm-minor">
              {isLong
                ? trans.__('No parameter has such a name.')
                : trans.__('No parameters were found in this code, so only the seed can vary.')}
            </p>
          )
        )}
      </div>
      <ConfigField {...props} />
    </div>
  );
}

function AddParameter({ onAdd }: { onAdd: (name: string) => void }): JSX.Element {
  const [name, setName] = useState('');
  const add = () => {
    if (name.trim()) {
      onAdd(name.trim());
      setName('');
    }
  };
  return (
    <div
      onKeyDown={event => {
        if (event.key === 'Enter') {
          event.preventDefault(); // or it would launch
          add();
        }
      }}
    >
      <TextField
        label={trans.__('Parameter')}
        value={name}
        placeholder={trans.__('another name')}
        onChange={setName}
      >
        <Button onClick={add}>{trans.__('Add')}</Button>
      </TextField>
    </div>
  );
}
