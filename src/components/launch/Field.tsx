import React, { type ReactNode, useId } from 'react';

import { Glyph } from '../Glyph';

interface IControlProps {
  id: string;
  'aria-invalid': boolean;
  'aria-describedby': string;
}

interface IFieldProps {
  label: ReactNode;
  /** The tooltip. */
  help?: string;
  /** Drawn under the control, unless there is an error. */
  hint?: ReactNode;
  error?: string;
}

/** A labelled control, with its hint or its error right under it. */
export function Field(
  props: IFieldProps & { children: (control: IControlProps) => ReactNode },
): JSX.Element {
  const { label, help, hint, error, children } = props;
  const id = useId();
  return (
    <div className="jp-GpuFarm-field">
      <label htmlFor={id} title={help}>
        {label}
      </label>
      {children({ id, 'aria-invalid': Boolean(error), 'aria-describedby': `${id}-about` })}
      <div id={`${id}-about`} className="jp-GpuFarm-about">
        {error ? (
          <div className="jp-GpuFarm-fieldError" role="alert">
            <Glyph name="error" />
            <span>{error}</span>
          </div>
        ) : (
          hint
        )}
      </div>
    </div>
  );
}

interface ITextProps {
  value: string;
  placeholder: string;
  autoFocus?: boolean;
  onChange: (text: string) => void;
}

const VERBATIM = { autoComplete: 'off', autoCapitalize: 'off', spellCheck: false };

export function TextInput(props: ITextProps & Partial<IControlProps>): JSX.Element {
  return (
    <input
      {...props}
      {...VERBATIM}
      type="text"
      onChange={event => props.onChange(event.target.value)}
    />
  );
}

/** `children` are buttons, drawn beside the input. */
export function TextField(props: IFieldProps & ITextProps & { children?: ReactNode }): JSX.Element {
  const { label, help, hint, error, children, ...input } = props;
  return (
    <Field label={label} help={help} hint={hint} error={error}>
      {control => (
        <div className="jp-GpuFarm-control">
          <TextInput {...control} {...input} />
          {children}
        </div>
      )}
    </Field>
  );
}

export function LinesField(props: IFieldProps & ITextProps): JSX.Element {
  const { label, help, hint, error, onChange, ...input } = props;
  return (
    <Field label={label} help={help} hint={hint} error={error}>
      {control => (
        <textarea
          {...control}
          {...input}
          {...VERBATIM}
          rows={2}
          onChange={event => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

interface ICheckProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function CheckField({
  checked,
  onChange,
  ...field
}: IFieldProps & ICheckProps): JSX.Element {
  return (
    <Field {...field}>
      {control => (
        <input
          {...control}
          type="checkbox"
          checked={checked}
          onChange={event => onChange(event.target.checked)}
        />
      )}
    </Field>
  );
}

interface ISelectProps {
  value: string;
  choices: string[];
  /** What to call a choice, if not by its value. */
  names?: Record<string, string>;
  onChange: (choice: string) => void;
}

/** A value that is no longer on offer stays in view, so that what is shown is what is sent. */
export function SelectField(props: IFieldProps & ISelectProps): JSX.Element {
  const { value, choices, names, onChange, ...field } = props;
  return (
    <Field {...field}>
      {control => (
        <select {...control} value={value} onChange={event => onChange(event.target.value)}>
          {(choices.includes(value) ? choices : [value, ...choices]).map(choice => (
            <option key={choice} value={choice}>
              {names?.[choice] ?? choice}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
