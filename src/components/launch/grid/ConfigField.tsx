import React, { useState } from 'react';

import { trans } from '../../i18n';
import type { IInspected } from '../checks/useInspection';
import type { IFieldsProps } from '../draft';
import { Offers, TextField } from '../Field';
import { bindOption } from '../options/OptionField';

/** Picks a config file, whose keys then get fields like the parameters of the code. */
export function ConfigField(props: IFieldsProps & { inspected: IInspected }): JSX.Element {
  const { found, lacksKeys } = props.inspected;
  const { value, error, onChange } = bindOption(props, 'config');
  const [wanted, setWanted] = useState(false);
  const named = found?.named_configs ?? [];
  const files = [...new Set([...named, ...(found?.nearby_configs ?? [])])];
  const pick = (file: string) => {
    setWanted(true);
    onChange(file);
  };
  if (!wanted && !value && !error) {
    const [only] = named.length === 1 ? named : [];
    return (
      <button
        type="button"
        className="jp-GpuFarm-link jp-GpuFarm-offer"
        onClick={() => (only ? pick(only) : setWanted(true))}
      >
        {only
          ? trans.__('Sweep the keys of %1', only)
          : trans.__('Sweep the keys of a config file…')}
      </button>
    );
  }
  const waiting = lacksKeys && trans.__('Reading it…');
  return (
    // Enter would launch before any key has values.
    <div
      onKeyDown={event =>
        event.key === 'Enter' && event.target instanceof HTMLInputElement && event.preventDefault()
      }
    >
      <TextField
        label={trans.__('Config file')}
        placeholder={trans.__('YAML, JSON or TOML')}
        hint={value.trim() ? waiting : <Offers names={files} onPick={pick} />}
        suggestions={files}
        autoFocus={wanted}
        onChange={pick}
        {...{ value, error }}
      />
    </div>
  );
}
