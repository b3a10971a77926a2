import React from 'react';

import type { Refusal, Shipment } from '../../api/types';
import { bytes } from '../format';
import { Glyph } from '../Glyph';
import { trans } from '../i18n';

const FILES_SHOWN = 12;

/** What a launch would copy to the workers. */
export function Shipped({ value, refusal }: { value?: Shipment; refusal?: Refusal }): JSX.Element {
  if (!value) {
    return (
      <p className="jp-GpuFarm-minor">
        {refusal ? trans.__('What is shipped is not known.') : trans.__('Finding what to ship…')}
      </p>
    );
  }
  const { files, size } = value;
  if (files.length === 0) {
    return (
      <p className="jp-GpuFarm-minor">
        {trans.__('Ships %1 of code and values to the workers', bytes(size))}
      </p>
    );
  }
  const largest = [...files].sort((a, b) => b.size - a.size).slice(0, FILES_SHOWN);
  const rest = files.length - largest.length;
  return (
    <details className="jp-GpuFarm-more jp-GpuFarm-minor">
      <summary>
        <Glyph name="caret" />
        {trans._n(
          'Ships %1 file, %2 in all',
          'Ships %1 files, %2 in all',
          files.length,
          bytes(size),
        )}
      </summary>
      <ul aria-label={trans.__('Shipped files')}>
        {largest.map(file => (
          <li key={file.name} className="jp-GpuFarm-line">
            <span className="jp-GpuFarm-code jp-GpuFarm-fill" title={file.name}>
              {file.name}
            </span>
            {bytes(file.size)}
          </li>
        ))}
        {rest > 0 && <li>{trans._n('and %1 smaller file', 'and %1 smaller files', rest)}</li>}
      </ul>
    </details>
  );
}
