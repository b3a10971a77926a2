import React, { type KeyboardEvent, useState } from 'react';

import { toRefusal } from '../../../api/refusal';
import type { Parameter } from '../../../api/types';
import { Button } from '../../Button';
import { trans } from '../../i18n';
import { TextInput } from '../Field';
import { type IRange, spellRange } from './range';

interface IRangeHelperProps {
  parameter: Parameter;
  searching: boolean;
  /** With the text of the range, or with nothing if the user gives up. */
  onClose: (text?: string) => void;
}

/** A first guess, around the default: decades for a small rate, doublings for a size. */
function around({ default: text, type }: Parameter): IRange {
  const value = Number(text);
  const whole = type === null ? /^\d+$/.test(text ?? '') && value > 1 : type === 'int';
  if (!(value > 0)) {
    return { first: '', last: '', count: '5', log: false, whole };
  }
  const factor = value <= 0.01 ? 10 : 2;
  const tidy = (end: number) => String(whole ? Math.ceil(end) : Number(end.toPrecision(6)));
  return { first: tidy(value / factor), last: tidy(value * factor), count: '3', log: true, whole };
}

function spelled(range: IRange): { text?: string; problem?: string } {
  try {
    return { text: spellRange(range) };
  } catch (error) {
    return { problem: toRefusal(error).message };
  }
}

/** Writes a linear or a log range for those who don't know the grammar. */
export function RangeHelper({ parameter, searching, onClose }: IRangeHelperProps): JSX.Element {
  const [typed, setRange] = useState<IRange>(() => ({ ...around(parameter), continuous: true }));
  const range = { ...typed, continuous: searching && Boolean(typed.continuous) };
  const { text, problem } = spelled(range);
  const accept = () => text && onClose(text);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'Escape') {
      onClose();
    } else if (event.key === 'Enter' && event.target instanceof HTMLInputElement) {
      event.preventDefault(); // or it would launch
      accept();
    }
  };
  const input = (key: 'first' | 'last' | 'count', label: string) => (
    <label>
      {label}
      <TextInput
        value={range[key]}
        placeholder=""
        autoFocus={key === 'first'}
        onChange={value => setRange({ ...typed, [key]: value })}
      />
    </label>
  );
  const check = (key: 'log' | 'whole' | 'continuous', label: string) => (
    <label>
      <input
        type="checkbox"
        checked={range[key]}
        onChange={event => setRange({ ...typed, [key]: event.target.checked })}
      />
      {label}
    </label>
  );
  return (
    <div
      className="jp-GpuFarm-inset jp-GpuFarm-stack"
      role="group"
      aria-label={trans.__('Range of %1', parameter.name)}
      onKeyDown={onKeyDown}
    >
      <div className="jp-GpuFarm-ends">
        {input('first', trans.__('From'))}
        {input('last', trans.__('To'))}
        {!range.continuous && input('count', trans.__('Count'))}
      </div>
      <div className="jp-GpuFarm-checks">
        {check('log', trans.__('Log scale'))}
        {check('whole', trans.__('Whole numbers'))}
        {searching && check('continuous', trans.__('Any value between'))}
      </div>
      <div className="jp-GpuFarm-line">
        <span
          className={text ? 'jp-GpuFarm-fill jp-GpuFarm-code' : 'jp-GpuFarm-grow jp-GpuFarm-minor'}
          title={text}
          aria-live="polite"
        >
          {text ?? problem}
        </span>
        <Button data-tone="accent" aria-disabled={!text} onClick={accept}>
          {trans.__('Use')}
        </Button>
      </div>
    </div>
  );
}
