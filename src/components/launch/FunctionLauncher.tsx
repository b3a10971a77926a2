import React, { useSyncExternalStore } from 'react';

import type { ISourceState } from '../../api/source';
import type { Signature } from '../../api/types';
import { Button } from '../Button';
import { trans } from '../i18n';
import { Empty, Notice } from '../Notice';
import type { IClone } from './DraftModel';
import { SelectField } from './Field';
import { LaunchForm } from './LaunchForm';
import type { ILauncherProps } from './useLaunch';

/** The path in a `defined_in`, without the hash that may follow it. */
export function pathIn(definedIn: string | null): string {
  return definedIn?.replace(/#[0-9a-f]{12}$/, '') ?? '';
}

/** The form for a function of the notebook, or what stands between the user and it. */
export function FunctionLauncher(props: ILauncherProps): JSX.Element {
  const { source, drafts } = props;
  const state = useSyncExternalStore(source.subscribe, source.get);
  const { function: wanted, clone } = useSyncExternalStore(drafts.subscribe, drafts.get);
  const { notebook, path, problem } = state;
  const functions = notebook === null || problem !== null ? [] : (state.functions ?? []);
  const likeliest = functions.find(({ name }) => name === wanted) ?? functions[0];
  const signature = clone ? functions.find(each => isOwn(each, clone, wanted)) : likeliest;
  const keyOf = (each: Signature) => `function ${path ?? pathIn(each.defined_in)} ${each.name}`;

  if (!signature) {
    return (
      <div className="jp-GpuFarm-group">
        {clone && (
          <Notice level="warning">
            {whereItIs(clone, wanted, likeliest)}
            {likeliest && (
              <Button
                onClick={() => {
                  drafts.adopt(keyOf(likeliest));
                  drafts.pin(likeliest.name);
                }}
              >
                {trans.__('Use this notebook’s %1()', likeliest.name)}
              </Button>
            )}
            <Button onClick={() => drafts.dropClone()}>{trans.__('Do not clone')}</Button>
          </Notice>
        )}
        {!likeliest && <Obstacle {...state} />}
        {!clone && path && (
          <button
            type="button"
            className="jp-GpuFarm-link jp-GpuFarm-aside"
            onClick={() => drafts.pickFile(path)}
          >
            {trans.__('Sweep the whole notebook instead')}
          </button>
        )}
      </div>
    );
  }
  const { name } = signature;
  const draftKey = keyOf(signature);
  return (
    <>
      <div className="jp-GpuFarm-group">
        <SelectField
          label={trans.__('Function')}
          hint={
            <span className="jp-GpuFarm-line">
              <span className="jp-GpuFarm-fill">{trans.__('from %1', notebook)}</span>
            </span>
          }
          value={name}
          choices={functions.map(each => each.name)}
          onChange={choice => drafts.pickFunction(choice)}
        />
      </div>
      <LaunchForm
        key={draftKey}
        {...props}
        subject={{ code: { kind: 'function', name }, draftKey, signature }}
      />
    </>
  );
}

/** Whether this is the function that the cloned sweep ran. One with a hash may have any name. */
function isOwn({ name, defined_in: place }: Signature, clone: IClone, wanted: string): boolean {
  return (
    place !== null && place === clone.definedIn && (name === wanted || place !== pathIn(place))
  );
}

function whereItIs({ sweep, definedIn }: IClone, name: string, here?: Signature): string {
  const path = pathIn(definedIn);
  if (!path) {
    return trans.__('%1 ran %2(), but it is not known from which notebook.', sweep, name);
  }
  if (path === pathIn(here?.defined_in ?? null)) {
    return trans.__(
      '%1 ran a %2() that this kernel does not have. Run the cell that defines it.',
      sweep,
      name,
    );
  }
  return path.endsWith('.py')
    ? trans.__('%1 was launched by the script %2. Edit that and run it again.', sweep, path)
    : trans.__('%1 ran %2() of %3. Open that notebook and run its cells.', sweep, name, path);
}

function Obstacle({ notebook, functions, busy, problem }: ISourceState): JSX.Element {
  if (notebook === null) {
    return (
      <Empty title={trans.__('No notebook is open')}>
        {trans.__('Open one that defines a training function, or pick a file.')}
      </Empty>
    );
  }
  if (problem !== null) {
    return <Notice level="warning">{problem}</Notice>;
  }
  if (busy) {
    return (
      <Empty title={trans.__('The kernel is busy')}>
        {trans.__('Its functions appear here when it is free.')}
      </Empty>
    );
  }
  return functions ? (
    <Empty title={trans.__('No functions yet')}>
      {trans.__('Run the cell of %1 that defines one.', notebook)}
    </Empty>
  ) : (
    <Empty title={trans.__('Looking for functions…')}>
      {trans.__('Waiting for the kernel of %1.', notebook)}
    </Empty>
  );
}
