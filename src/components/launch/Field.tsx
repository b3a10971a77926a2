import React, { type ReactNode, useId } from 'react';

import { Glyph } from '../Glyph';
import { trans } from '../i18n';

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
  /** Why the value is probably a mistake, though it can be used. */
  doubt?: string;
}

/** A labelled control, with its hint or its error right under it. */
export function Field(
  props: IFieldProps & { children: (control: IControlProps) => ReactNode },
): JSX.Element {
  const { label, help, hint, error, doubt, children } = props;
  const id = useId();
  return (
    <div className="jp-GpuFarm-field" data-doubt={doubt && !error ? true : undefined}>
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
        ) : doubt ? (
          <div className="jp-GpuFarm-fieldDoubt" role="note">
            <Glyph name="warning" />
            <span>{doubt}</span>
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

export function TextInput(
  props: ITextProps & Partial<IControlProps> & { list?: string; 'aria-label'?: string },
): JSX.Element {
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
export function TextField(
  props: IFieldProps & ITextProps & { suggestions?: string[]; children?: ReactNode },
): JSX.Element {
  const { label, help, hint, error, doubt, suggestions, children, ...input } = props;
  const list = useId();
  return (
    <Field {...{ label, help, hint, error, doubt }}>
      {control => (
        <div className="jp-GpuFarm-control">
          <TextInput {...control} {...input} list={suggestions && list} />
          {suggestions && (
            <datalist id={list}>
              {suggestions.map(text => (
                <option key={text} value={text} />
              ))}
            </datalist>
          )}
          {children}
        </div>
      )}
    </Field>
  );
}

const MOST_OFFERED = 4;

/** Values that one click puts into a field. The focus goes there too, since these then vanish. */
export function Offers(props: { names: string[]; onPick: (name: string) => void }): JSX.Element {
  return (
    <div className="jp-GpuFarm-values">
      {props.names.slice(0, MOST_OFFERED).map(name => (
        <button
          key={name}
          type="button"
          className="jp-GpuFarm-code"
          title={trans.__('Use %1', name)}
          onClick={({ currentTarget }) => {
            currentTarget.closest('.jp-GpuFarm-field')?.querySelector('input')?.focus();
            props.onPick(name);
          }}
        >
          {name}
        </button>
      ))}
    </div>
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
