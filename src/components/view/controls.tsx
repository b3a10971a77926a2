import React, { type ReactNode, useId } from 'react';

import { trans } from '../i18n';
import { Empty, Notice } from '../Notice';

interface IChoiceProps<T extends string> {
  label: string;
  /** Shown when the pointer rests on it. */
  hint?: string;
  value: T;
  /** A value, or a value with its words. */
  options: readonly (T | readonly [T, string])[];
  onChange: (value: T) => void;
}

export function Choice<T extends string>(props: IChoiceProps<T>): JSX.Element {
  const id = useId();
  return (
    <span className="jp-GpuFarmView-choice" title={props.hint}>
      <label htmlFor={id}>{props.label}</label>
      <select id={id} value={props.value} onChange={e => props.onChange(e.target.value as T)}>
        {props.options.map(option => {
          const [value, words] = typeof option === 'string' ? [option, option] : option;
          return (
            <option key={value} value={value}>
              {words}
            </option>
          );
        })}
      </select>
    </span>
  );
}

interface IInputProps<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
}

export function Check({ label, value, onChange }: IInputProps<boolean>): JSX.Element {
  return (
    <label className="jp-GpuFarmView-check">
      <input type="checkbox" checked={value} onChange={event => onChange(event.target.checked)} />
      {label}
    </label>
  );
}

export function Search(props: IInputProps<string> & { hint?: string }): JSX.Element {
  return (
    <input
      className="jp-GpuFarmView-search"
      type="search"
      spellCheck={false}
      aria-label={props.label}
      placeholder={props.hint ?? props.label}
      value={props.value}
      onChange={event => props.onChange(event.target.value)}
    />
  );
}

/** The controls above a pane, and why its last request failed, if it did. */
export function Bar(props: { problem?: string | null; children: ReactNode }): JSX.Element {
  return (
    <>
      <div className="jp-GpuFarmView-bar">{props.children}</div>
      {props.problem && <Notice level="error">{props.problem}</Notice>}
    </>
  );
}

/** What stands in for an answer that has not come. */
export function Awaited({ problem }: { problem: string | null }): JSX.Element {
  return problem ? (
    <Notice level="error">{problem}</Notice>
  ) : (
    <Empty title={trans.__('Loading…')} />
  );
}
