import React from 'react';

import { trans } from '../i18n';
import { declaredOptions } from './declaredOptions';
import { COMMON, type IDraft } from './draft';
import { Fold } from './Fold';
import type { IFieldsProps } from './GridFields';
import { OptionField } from './OptionField';

/** The options with no other place, and any unknown one of the draft, so none is sent unseen. */
export function rareOptions(draft: IDraft): string[] {
  const names = Object.keys({ ...declaredOptions(), ...draft.options });
  return names.filter(name => ![...COMMON, 'maximize', 'minimize'].includes(name));
}

export function MoreOptions(form: IFieldsProps): JSX.Element {
  const names = rareOptions(form.draft);
  return (
    <Fold
      title={trans.__('More options')}
      set={names.filter(name => form.draft.options[name]?.trim()).length}
      troubled={names.some(form.errorFor)}
    >
      {names.map(name => (
        <OptionField key={name} form={form} name={name} />
      ))}
    </Fold>
  );
}
