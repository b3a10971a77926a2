import React, { useSyncExternalStore } from 'react';

import { Button } from '../Button';
import { trans } from '../i18n';
import { FileLauncher } from './FileLauncher';
import { FunctionLauncher } from './FunctionLauncher';
import type { ILauncherProps } from './useLaunch';

/** The launch form, for a function of the notebook or for a file. */
export function Launcher(props: ILauncherProps): JSX.Element {
  const { drafts } = props;
  const { kind, clone } = useSyncExternalStore(drafts.subscribe, drafts.get);
  const choose = (wanted: typeof kind) => ({
    'aria-pressed': kind === wanted,
    onClick: () => drafts.show(wanted),
  });
  return (
    // Enter in a field clicks the Launch button, so the form itself has nothing to do.
    <form
      className="jp-GpuFarm-form"
      aria-label={trans.__('New sweep')}
      onSubmit={event => event.preventDefault()}
    >
      <div className="jp-GpuFarm-switch" role="group" aria-label={trans.__('What to run')}>
        <Button {...choose('function')}>{trans.__('A function')}</Button>
        <Button title={trans.__('A script, a notebook or a sweep file')} {...choose('file')}>
          {trans.__('A file')}
        </Button>
      </div>
      {clone && (
        <p className="jp-GpuFarm-minor jp-GpuFarm-origin">
          {trans.__('Cloned from %1. A launch reads the code again, as it is now.', clone.sweep)}
        </p>
      )}
      {kind === 'file' ? <FileLauncher {...props} /> : <FunctionLauncher {...props} />}
    </form>
  );
}
