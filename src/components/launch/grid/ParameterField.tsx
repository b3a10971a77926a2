import React, { useRef, useState } from 'react';

import type { Axis } from '../../../api/types';
import { Button } from '../../Button';
import { integer } from '../../format';
import { trans } from '../../i18n';
import type { GridParameter } from '../draft';
import { TextField } from '../Field';
import { RangeHelper } from './RangeHelper';

interface IParameterFieldProps {
  parameter: GridParameter;
  value: string;
  axis?: Axis;
  /** The form asks for a search, so a range can be continuous. */
  searching: boolean;
  error?: string;
  doubt?: string;
  onChange: (text: string) => void;
  onRemove: () => void;
}

const VALUES_SHOWN = 6;

export function ParameterField(props: IParameterFieldProps): JSX.Element {
  const { parameter, value, axis, searching, error, doubt, onChange, onRemove } = props;
  const { name, required, default: fallback, type, help } = parameter;
  const [ranging, setRanging] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  const flag = type === 'bool' || /^(true|false)$/i.test(fallback ?? '');
  const choices = parameter.choices ?? (flag ? ['true', 'false'] : null);
  const numeric =
    type !== 'str' &&
    !name.includes(',') &&
    (!Number.isNaN(Number(fallback)) || /^(null|None)$/.test(fallback ?? ''));
  return (
    <>
      <TextField
        label={
          <span className="jp-GpuFarm-code" title={type ? `${name}: ${type}` : name}>
            {name}
          </span>
        }
        placeholder={fallback ?? (required ? trans.__('required') : trans.__('default'))}
        hint={
          value.trim() && axis ? (
            <Values axis={axis} />
          ) : (
            help && (
              <p className="jp-GpuFarm-fill" title={help}>
                {help}
              </p>
            )
          )
        }
        {...{ value, error, doubt, onChange }}
      >
        {choices && (
          <Button
            glyph="add"
            title={trans.__('Use every choice of %1', name)}
            onClick={() => onChange(choices.join(', '))}
          />
        )}
        {!choices && numeric && (
          <Button
            ref={opener}
            glyph="range"
            title={trans.__('Make a range for %1', name)}
            aria-expanded={ranging}
            onClick={() => setRanging(!ranging)}
          />
        )}
        {parameter.added && (
          <Button glyph="remove" title={trans.__('Remove %1', name)} onClick={onRemove} />
        )}
      </TextField>
      {ranging && (
        <RangeHelper
          parameter={parameter}
          searching={searching}
          onClose={text => {
            if (text) {
              onChange(text);
            }
            setRanging(false);
            opener.current?.focus();
          }}
        />
      )}
    </>
  );
}

/** What the text was read as, so that 1e-3 the number is told from "1e-3" the text. */
function Values({ axis }: { axis: Axis }): JSX.Element {
  const shown = axis.values.slice(0, VALUES_SHOWN);
  return (
    <div className="jp-GpuFarm-values">
      {shown.map((value, index) => (
        <span key={index} className="jp-GpuFarm-code">
          {value}
        </span>
      ))}
      <span>
        {axis.count > shown.length && `+${integer(axis.count - shown.length)} `}
        {axis.types.join(', ')}
      </span>
    </div>
  );
}
