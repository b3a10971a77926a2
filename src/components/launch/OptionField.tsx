import React from 'react';

import { trans } from '../i18n';
import { declaredOptions } from './declaredOptions';
import { isOn } from './draft';
import { CheckField, LinesField, SelectField, TextField } from './Field';
import type { IFieldsProps } from './GridFields';

interface IOption {
  label: string;
  help?: string;
  hint?: string;
  placeholder?: string;
  choices?: string[];
  /** What to call a choice, if not by its value. */
  names?: Record<string, string>;
  isSwitch?: boolean;
  hasLines?: boolean;
}

/** The props that tie a field to one option of the draft. */
export function bindOption({ draft, errorFor, onEdit }: IFieldsProps, name: string) {
  return {
    value: draft.options[name] ?? '',
    error: errorFor(name),
    onChange: (text: string) => onEdit({ options: { ...draft.options, [name]: text } }),
  };
}

type Props = Partial<IOption & ReturnType<typeof bindOption>> & {
  form: IFieldsProps;
  name: string;
};

/** The field of one option, drawn as it is declared in Python. Further props go before that. */
export function OptionField({ form, name, ...given }: Props): JSX.Element {
  const declared: Record<string, IOption | undefined> = declaredOptions();
  const option = { label: name, ...declared[name], ...bindOption(form, name), ...given };
  const { label, help, hint, error, value, onChange, choices } = option;
  const field = { label, help, hint, error };
  if (option.isSwitch) {
    // To a sweep file, a blank would mean its own value.
    const off = form.draft.kind === 'file' ? 'false' : '';
    return (
      <CheckField {...field} checked={isOn(value)} onChange={on => onChange(on ? 'true' : off)} />
    );
  }
  if (choices) {
    const names = { '': option.placeholder ?? trans.__('None'), ...option.names };
    return <SelectField {...field} {...{ value, onChange, names }} choices={['', ...choices]} />;
  }
  const Control = option.hasLines ? LinesField : TextField;
  return <Control {...field} {...{ value, onChange }} placeholder={option.placeholder ?? ''} />;
}
