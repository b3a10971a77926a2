import React from 'react';

import { trans } from '../../i18n';
import { inFormWords } from '../checks/formWords';
import { declaredOptions } from '../declaredOptions';
import { type IFieldsProps, isOn } from '../draft';
import { CheckField, LinesField, SelectField, TextField } from '../Field';

interface IOption {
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
  const option = { ...declared[name], ...bindOption(form, name), ...given };
  const label = form.labels[name] ?? name;
  const { help, hint, error, value, onChange, choices } = option;
  const field = { label, help: help && inFormWords(help, form.labels), hint, error };
  if (option.isSwitch) {
    // To a sweep file, a blank would mean its own value.
    const off = form.code.kind === 'file' ? 'false' : '';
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
