import React from 'react';

import type { Advice } from '../../../api/types';
import { trans } from '../../i18n';
import type { Goal, IFieldsProps } from '../draft';
import { Offers, SelectField, TextField } from '../Field';

type Props = IFieldsProps & { advice?: Advice; goal: Goal | '' };

/** The result to rank by, and whether more or less of it is better. */
export function MetricFields(props: Props): JSX.Element {
  const { draft, advice, goal, errorFor, doubtFor, onEdit } = props;
  const known = advice?.metrics ?? [];
  const isBlank = draft.metric.trim() === '';
  // The choice of highest or lowest was made for another metric, so it is guessed again.
  const choose = (metric: string) => onEdit({ metric, goal: '' });
  return (
    <>
      <TextField
        label={trans.__('Metric')}
        placeholder={trans.__('to rank by')}
        value={draft.metric}
        suggestions={known}
        hint={
          isBlank && (
            <>
              <Offers names={known} onPick={choose} />
              {known.length > 0
                ? trans.__('Without a metric, there is no winner.')
                : trans.__('A name that your code prints or returns.')}
            </>
          )
        }
        error={errorFor('maximize') ?? errorFor('minimize')}
        doubt={doubtFor('metric')}
        onChange={choose}
      />
      {!isBlank && (
        <SelectField
          label={trans.__('Best is')}
          value={goal}
          choices={['maximize', 'minimize']}
          names={{ maximize: trans.__('Highest'), minimize: trans.__('Lowest') }}
          hint={!draft.goal && advice && reason(advice)}
          error={errorFor('goal')}
          onChange={choice => onEdit({ goal: choice as Goal })}
        />
      )}
    </>
  );
}

function reason({ direction, direction_from: sweep }: Advice): string | undefined {
  if (sweep) {
    return trans.__('As in %1.', sweep);
  }
  if (direction === 'zero') {
    return trans.__('A guess. If nearest to zero is best, have your code give the absolute value.');
  }
  return direction ? trans.__('Guessed from the name. Check it.') : undefined;
}
