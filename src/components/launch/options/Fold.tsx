import React, { type ReactNode, useState } from 'react';

import { Glyph } from '../../Glyph';
import { trans } from '../../i18n';
import { type IFieldsProps, isOn } from '../draft';

interface IFoldProps {
  title: string;
  form: IFieldsProps;
  /** The options that it holds. It unfolds by itself if one of them has an error. */
  options: string[];
  children: ReactNode;
}

/** A group of fields that stays out of the way. Folded, it still says which of them are set. */
export function Fold({ title, form, options, children }: IFoldProps): JSX.Element {
  const [open, setOpen] = useState(false);
  if (!open && options.some(form.errorFor)) {
    setOpen(true);
  }
  const set = options.flatMap(name => {
    const [label, text] = [form.labels[name] ?? name, form.draft.options[name]?.trim()];
    if (!isOn(text)) {
      return [];
    }
    return /^true$/i.test(text ?? '') ? label : trans.__('%1: %2', label, text);
  });
  return (
    <div className="jp-GpuFarm-group jp-GpuFarm-folding">
      <button
        type="button"
        className="jp-GpuFarm-toggle jp-GpuFarm-fold"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <Glyph name="caret" />
        <span className="jp-GpuFarm-fill">{title}</span>
      </button>
      {open && children}
      {!open && set.length > 0 && <p className="jp-GpuFarm-minor">{set.join(' · ')}</p>}
    </div>
  );
}
