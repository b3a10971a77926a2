import React, { useCallback } from 'react';

import { useConfigs } from '../grid/configs';
import type { IPaneProps } from '../pane';
import { chosenIn } from '../place';
import { CurvesView, type LoadCurves } from './CurvesView';

/** The curves of one sweep. They follow the ranking that its other panes show. */
export function CurvesPane({ client, sweep, matrix, place, beat }: IPaneProps): JSX.Element {
  const { metric: by, goal } = chosenIn(place, matrix.metrics);
  const load = useCallback<LoadCurves>(
    (metric, configs, singles) => client.curves(metric, configs, singles, { metric: by, goal }),
    [client, by, goal],
  );
  return (
    <CurvesView
      // With other repeats, the configurations that were picked are no longer the same.
      key={matrix.average_over.join()}
      name={sweep.name}
      configs={useConfigs(matrix)}
      reported={matrix.reported}
      preferred={by ?? sweep.metric}
      repeats={matrix.average_over}
      live={sweep.counts.running > 0}
      {...{ load, beat }}
    />
  );
}
