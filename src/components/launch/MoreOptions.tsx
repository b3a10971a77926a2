import React from 'react';

import { trans } from '../i18n';
import { COMMON, type IDraft } from './draft';
import { LinesField, TextField } from './Field';
import { Fold } from './Fold';
import type { IFieldsProps } from './GridFields';
import { bindOption } from './OptionFields';

interface IOption {
  name: string;
  label: string;
  example: string;
  hint?: string;
  lines?: boolean;
}

/** With any other that a sweep file or a clone has brought, so that nothing is sent unseen. */
export function rareOptions(draft: IDraft): IOption[] {
  const known: IOption[] = [
    { name: 'retries', label: trans.__('Retries'), example: '0' },
    {
      name: 'timeout',
      label: trans.__('Timeout'),
      example: '2h',
      hint: trans.__('for each attempt'),
    },
    {
      name: 'where',
      label: trans.__('Where'),
      example: 'lr * width < 1',
      hint: trans.__('filters configurations'),
    },
    {
      name: 'metrics',
      label: trans.__('Read metrics'),
      example: 'loss, accuracy',
      hint: trans.__('besides the one that ranks: variables, or name=regex'),
      lines: true,
    },
    {
      name: 'config',
      label: trans.__('Config file'),
      example: 'config.yaml',
      hint: trans.__('the grid sets its keys'),
    },
    { name: 'include', label: trans.__('Include'), example: 'data/*.csv' },
    { name: 'exclude', label: trans.__('Exclude'), example: '*.ckpt' },
    {
      name: 'pip',
      label: trans.__('Packages'),
      example: 'timm, einops',
      hint: trans.__('installed by pip'),
    },
    {
      name: 'env',
      label: trans.__('Variables'),
      example: 'NAME=value',
      hint: trans.__('one a line; they are saved'),
      lines: true,
    },
    {
      name: 'secrets',
      label: trans.__('Secrets'),
      example: 'HF_TOKEN',
      hint: trans.__('names; never saved'),
    },
    { name: 'storage', label: trans.__('Storage'), example: 's3://bucket/runs' },
    {
      name: 'search_seed',
      label: trans.__('Search seed'),
      example: '1',
      hint: trans.__('draws other samples'),
    },
  ];
  const others = Object.keys(draft.options)
    .filter(name => !COMMON.includes(name) && !known.some(option => option.name === name))
    .map(name => ({ name, label: name, example: '' }));
  return [...known, ...others];
}

export function MoreOptions(props: IFieldsProps): JSX.Element {
  const { draft, errorFor } = props;
  const options = rareOptions(draft);
  return (
    <Fold
      title={trans.__('More options')}
      set={options.filter(({ name }) => draft.options[name]?.trim()).length}
      troubled={options.some(({ name }) => errorFor(name))}
    >
      {options.map(({ name, label, example, hint, lines }) => {
        const Control = lines ? LinesField : TextField;
        const placeholder = example && trans.__('e.g. %1', example);
        return (
          <Control key={name} {...{ label, hint, placeholder }} {...bindOption(props, name)} />
        );
      })}
    </Fold>
  );
}
