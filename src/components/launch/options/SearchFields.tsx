import React from 'react';

import { trans } from '../../i18n';
import type { IFieldsProps } from '../draft';
import { bindOption, OptionField } from './OptionField';

/** Whether the grid is run whole, or searched. */
export function SearchFields(props: IFieldsProps): JSX.Element {
  const { draft, onEdit } = props;
  const [search, samples] = [bindOption(props, 'search'), bindOption(props, 'samples')];
  const hints: Record<string, string> = {
    random: trans.__('tries some combinations, at random'),
    sobol: trans.__('tries some combinations, evenly spread'),
    tpe: trans.__('picks each from the results so far'),
  };
  return (
    <>
      <OptionField
        form={props}
        name="search"
        hint={hints[search.value]}
        names={{
          '': trans.__('Every combination'),
          random: trans.__('Random'),
          sobol: 'Sobol',
          tpe: 'TPE',
        }}
        onChange={method =>
          onEdit({
            options: {
              ...draft.options,
              search: method,
              samples: method && (samples.value || '20'),
            },
          })
        }
      />
      {(search.value || samples.value || samples.error) && (
        <OptionField form={props} name="samples" placeholder={trans.__('required')} />
      )}
    </>
  );
}
