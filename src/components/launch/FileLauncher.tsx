import React, { useCallback, useEffect, useSyncExternalStore } from 'react';

import { Button } from '../Button';
import { trans } from '../i18n';
import { useAnswer } from '../useAnswer';
import { TextField } from './Field';
import { LaunchForm } from './LaunchForm';
import type { ILauncherProps } from './useLaunch';

const TYPING_PAUSE_MS = 400;

/** The form for a script, a notebook or a sweep file. */
export function FileLauncher(props: ILauncherProps): JSX.Element {
  const { source, drafts, active } = props;
  const { revision } = useSyncExternalStore(source.subscribe, source.get);
  const { file, unread } = useSyncExternalStore(drafts.subscribe, drafts.get);
  const inspected = useAnswer(
    useCallback(
      (name: string) => source.ask({ op: 'inspect', source: { kind: 'file', name } }),
      [source],
    ),
    file,
    { enabled: active && file.trim() !== '', pause: TYPING_PAUSE_MS, revision },
  );
  const { value: found, refusal } = inspected.pending
    ? { value: undefined, refusal: undefined }
    : inspected;
  const draftKey = `file ${found?.signature.defined_in ?? file}`;
  useEffect(() => {
    if (found && unread) {
      drafts.read(draftKey, found);
    }
  }, [drafts, draftKey, found, unread]);

  const { browse } = source;
  const waiting = file.trim()
    ? trans.__('Reading it…')
    : trans.__('A script, a notebook or a sweep file');
  return (
    <>
      <div className="jp-GpuFarm-group">
        <TextField
          label={trans.__('File')}
          placeholder={trans.__('e.g. %1', 'train.py')}
          hint={found ? undefined : waiting}
          error={refusal?.message}
          value={file}
          onChange={path => drafts.pickFile(path)}
        >
          {refusal && (
            <Button glyph="retry" title={trans.__('Read it again')} onClick={inspected.recheck} />
          )}
          {browse && (
            <Button
              glyph="folder"
              title={trans.__('Browse…')}
              onClick={() => void browse().then(path => path && drafts.pickFile(path))}
            />
          )}
        </TextField>
      </div>
      {found && (
        <LaunchForm
          key={file}
          {...props}
          subject={{
            code: { kind: 'file', name: file },
            draftKey,
            signature: found.signature,
            found,
          }}
        />
      )}
    </>
  );
}
