import React, { useState } from 'react';

import { Button } from '../Button';
import { trans } from '../i18n';

interface ICopyAsProps {
  snippets: Record<string, string>;
  /** They are about an earlier state of the form. */
  outdated: boolean;
}

/** The same launch as code. Where the clipboard is barred, as over plain HTTP, it is shown. */
export function CopyAs({ snippets, outdated }: ICopyAsProps): JSX.Element {
  const [last, setLast] = useState<{ text: string; copied: boolean } | null>(null);
  const copy = async (text: string) => {
    try {
      await navigator.clipboard.writeText(text);
      setLast({ text, copied: true });
    } catch {
      setLast({ text, copied: false });
    }
  };
  const current = last && Object.values(snippets).includes(last.text) ? last : null;
  const kinds = { python: 'Python', magic: trans.__('Magic'), yaml: 'YAML' };
  return (
    <>
      <div className="jp-GpuFarm-buttons" role="group" aria-label={trans.__('Copy as')}>
        <span className="jp-GpuFarm-grow jp-GpuFarm-minor" aria-live="polite">
          {current?.copied ? trans.__('Copied') : trans.__('Copy as')}
        </span>
        {Object.entries(kinds).map(([kind, name]) => {
          const text = snippets[kind];
          return (
            text && (
              <Button
                key={kind}
                title={
                  kind === 'magic'
                    ? trans.__('A %1 line for a notebook cell', '%gpufarm')
                    : undefined
                }
                glyph={current?.copied && current.text === text ? 'done' : undefined}
                aria-disabled={outdated}
                onClick={() => !outdated && void copy(text)}
              >
                {name}
              </Button>
            )
          );
        })}
      </div>
      {current && !current.copied && (
        <textarea
          className="jp-GpuFarm-code"
          aria-label={trans.__('Code to copy')}
          rows={6}
          value={current.text}
          readOnly
          autoFocus
          onFocus={event => event.target.select()}
        />
      )}
    </>
  );
}
