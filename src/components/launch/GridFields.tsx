import React, { useState } from 'react';

import type { Plan, Signature } from '../../api/types';
import { Button } from '../Button';
import { trans } from '../i18n';
import { gridParameters, type IDraft } from './draft';
import { TextField } from './Field';
import { ParameterField } from './ParameterField';
import { SearchFields } from './SearchFields';

export interface IFieldsProps {
  draft: IDraft;
  plan?: Plan;
  errorFor: (field: string) => string | undefined;
  onEdit: (change: Partial<IDraft>) => void;
}

/** A field for each parameter of the code. */
export function GridFields(props: IFieldsProps & { signature: Signature }): JSX.Element {
  const { signature, draft, plan, errorFor, onEdit } = props;
  const parameters = gridParameters(signature, draft);
  const grammar = trans.__(
    'For example 1e-3, 1e-2 or range(1, 5), and in a search loguniform(1e-4, 1e-1). A blank field keeps the default.',
  );
  return (
    <fieldset className="jp-GpuFarm-group">
      <legend>
        <strong>{trans.__('Grid')}</strong>
        {parameters.length > 0 && <span title={grammar}>{trans.__('commas separate values')}</span>}
      </legend>
      {parameters.map(({ name, ...rest }) => (
        <ParameterField
          key={name}
          parameter={{ name, ...rest }}
          value={draft.grid.get(name) ?? ''}
          axis={plan?.axes.find(axis => axis.name === name)}
          searching={Boolean(draft.options.search)}
          error={errorFor(`grid.${name}`)}
          onChange={value => onEdit({ grid: new Map(draft.grid).set(name, value) })}
          onRemove={() => onEdit({ extra: draft.extra.filter(other => other !== name) })}
        />
      ))}
      {signature.takes_any || draft.options.config?.trim() ? (
        <AddParameter onAdd={name => onEdit({ extra: [...new Set([...draft.extra, name])] })} />
      ) : (
        parameters.length === 0 && (
          <p className="jp-GpuFarm-minor">{trans.__('Only the seed can vary.')}</p>
        )
      )}
      <SearchFields {...props} />
    </fieldset>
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
