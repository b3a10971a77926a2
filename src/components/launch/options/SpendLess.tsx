import React from 'react';

import type { DeviceView } from '../../../api/types';
import { trans } from '../../i18n';
import { type IFieldsProps, isOn, RULES } from '../draft';
import { TextField } from '../Field';
import { Fold } from './Fold';
import { bindOption, OptionField } from './OptionField';

/** The rules that stop trials which can no longer matter, and the budget. */
export function SpendLess(form: IFieldsProps & { kind: DeviceView['kind'] }): JSX.Element {
  const checks = bindOption(form, 'early_stop');
  const stopping = isOn(checks.value);
  const overrides: Record<string, object> = {
    early_stop: stopping ? { error: undefined } : {}, // "Check after" shows the error then
    max_gpu_hours: form.kind === 'cpu' ? { hint: trans.__('slot-hours, then it pauses') } : {},
  };
  return (
    <Fold title={trans.__('Spend less')} form={form} options={RULES}>
      {RULES.map(name => (
        <React.Fragment key={name}>
          <OptionField form={form} name={name} {...overrides[name]} />
          {name === 'early_stop' && stopping && (
            <TextField
              label={trans.__('Check after')}
              placeholder={trans.__('automatic')}
              hint={trans.__('this many reported epochs, as in 5 or [2,6]')}
              value={/^true$/i.test(checks.value) ? '' : checks.value}
              error={checks.error}
              onChange={text => checks.onChange(text.trim() ? text : 'true')}
            />
          )}
        </React.Fragment>
      ))}
    </Fold>
  );
}
