import React from 'react';

import { Button } from '../../Button';
import { trans } from '../../i18n';
import { useAttempt } from '../../useAttempt';
import { download, type Picture } from './picture';

/** Saves the chart of a pane. `name` is that of the file, without its ending. */
export function SaveChart({ name, draw }: { name: string; draw: () => Picture }): JSX.Element {
  const { run, refusal } = useAttempt();
  const save = (format: string) => async () => {
    const blob =
      format === 'PNG' ? await draw().png() : new Blob([draw().svg()], { type: 'image/svg+xml' });
    download(blob, `${name}.${format.toLowerCase()}`);
  };
  return (
    <span className="jp-GpuFarmView-save jp-GpuFarm-minor">
      {refusal ? (
        <span role="alert">{trans.__('The chart could not be saved. Try SVG.')}</span>
      ) : (
        trans.__('Save chart')
      )}
      {['PNG', 'SVG'].map(format => (
        <Button
          key={format}
          aria-label={trans.__('Save chart as %1', format)}
          onClick={() => run(save(format))}
        >
          {format}
        </Button>
      ))}
    </span>
  );
}
