import React from 'react';

import { trans } from '../../i18n';
import { type IFieldsProps, RANKING } from '../draft';
import { Field } from '../Field';
import { Fold } from './Fold';
import { bindOption, OptionField } from './OptionField';

type Props = IFieldsProps & {
  /** The parameters that have been given values. */
  axes: string[];
};

/** How the metric's values are turned into a ranking. */
export function Ranking(form: Props): JSX.Element {
  const isBest = form.draft.options.rank_by === 'best';
  return (
    <Fold title={trans.__('Ranking')} form={form} options={RANKING}>
      <AverageOver {...form} />
      <OptionField
        form={form}
        name="rank_by"
        choices={['best']}
        names={{ '': trans.__('The last'), last: trans.__('The last'), best: trans.__('The best') }}
        hint={isBest ? trans.__('This flatters, so rank by a validation metric.') : undefined}
      />
      <OptionField form={form} name="metrics" />
    </Fold>
  );
}

function AverageOver(form: Props): JSX.Element {
  const { value, error, onChange } = bindOption(form, 'average_over');
  const chosen = value.split(',').flatMap(name => name.trim() || []);
  const offered = [...new Set([...form.axes, ...chosen])];
  const toggle = (name: string) =>
    onChange(offered.filter(each => chosen.includes(each) !== (each === name)).join(', '));
  return (
    <Field
      label={form.labels.average_over}
      error={error}
      hint={
        offered.length > 0
          ? trans.__(
              'Tick repeats, such as folds or basins. They are averaged, and none of them wins.',
            )
          : trans.__(
              'For repeats, such as folds or basins. First give such a parameter its values.',
            )
      }
    >
      {({ id, ...control }) => (
        <div className="jp-GpuFarm-checks" id={id}>
          {offered.map(name => (
            <label key={name} className="jp-GpuFarm-code">
              <input
                {...control}
                type="checkbox"
                aria-label={trans.__('Average over %1', name)}
                checked={chosen.includes(name)}
                onChange={() => toggle(name)}
              />
              {name}
            </label>
          ))}
        </div>
      )}
    </Field>
  );
}
