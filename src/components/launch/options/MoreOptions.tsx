import React from 'react';

import { trans } from '../../i18n';
import { declaredOptions } from '../declaredOptions';
import { type IDraft, type IFieldsProps, PLACED } from '../draft';
import { Fold } from './Fold';
import { OptionField } from './OptionField';

/** The options with no other place, and any unknown one of the draft, so none is sent unseen. */
export function rareOptions(draft: IDraft): string[] {
  const names = Object.keys({ ...declaredOptions(), ...draft.options });
  return names.filter(name => !PLACED.includes(name));
}

export function MoreOptions(form: IFieldsProps): JSX.Element {
  const names = rareOptions(form.draft);
  return (
    <Fold title={trans.__('More options')} form={form} options={names}>
      {names.map(name => (
        <OptionField key={name} form={form} name={name} />
      ))}
    </Fold>
  );
}
