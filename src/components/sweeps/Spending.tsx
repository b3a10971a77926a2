import React from 'react';

import type { SweepView } from '../../api/types';
import { hours, spending } from '../format';
import { trans } from '../i18n';

export function Spending({ sweep: { usage, kind } }: { sweep: SweepView }): JSX.Element {
  const used = hours(usage.used_hours, kind);
  return (
    <span
      title={trans.__('The time that the workers were kept, busy or not. Trials ran for %1.', used)}
    >
      {spending(usage, kind)}
    </span>
  );
}
