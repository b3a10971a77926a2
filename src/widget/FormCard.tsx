import React, { useEffect, useRef, useState } from 'react';

import type { SweepAction } from '../api/client';
import type { IResumption } from '../api/resumption';
import { Button } from '../components/Button';
import { Card } from '../components/Card';
import { trans } from '../components/i18n';
import { DraftModel } from '../components/launch/DraftModel';
import { Launcher } from '../components/launch/Launcher';
import type { ITraits } from './model';
import { OutputCard } from './OutputCard';
import type { OwnNotebook } from './source';

interface IFormCardProps extends Pick<ITraits, 'overview' | 'detail' | 'error'> {
  kernel: OwnNotebook;
  onAction: (action: SweepAction, change?: IResumption) => void;
}

/** The launch form, which gives way to the sweep that it has launched. */
export function FormCard({
  kernel,
  overview,
  detail,
  error,
  onAction,
}: IFormCardProps): JSX.Element {
  const [drafts] = useState(() => new DraftModel(`jupyter-gpufarm:widget:${location.pathname}`));
  const [editing, setEditing] = useState(false);
  const frame = useRef<HTMLDivElement>(null);
  /** The control that was pressed is about to go, and the focus must not go with it. */
  const show = (form: boolean) => {
    if (frame.current?.contains(document.activeElement)) {
      frame.current.focus({ preventScroll: true });
    }
    setEditing(form);
  };
  const launched = detail !== null && !editing;
  useEffect(() => void (launched || kernel.refresh()), [kernel, launched]);
  return (
    <div
      ref={frame}
      className="jp-GpuFarm-frame"
      tabIndex={-1}
      onPointerEnter={launched ? undefined : kernel.refresh}
      onFocus={event => !event.currentTarget.contains(event.relatedTarget) && kernel.refresh()}
    >
      {launched ? (
        <OutputCard detail={detail} problem={error} onAction={onAction}>
          <Button glyph="add" onClick={() => show(true)}>
            {trans.__('New sweep')}
          </Button>
        </OutputCard>
      ) : (
        <Card problem={error}>
          <strong className="jp-GpuFarm-cardTitle">{trans.__('New sweep')}</strong>
          {overview && (
            <Launcher
              source={kernel}
              plan={kernel.plan}
              drafts={drafts}
              overview={overview}
              active
              onLaunched={() => show(false)}
            />
          )}
        </Card>
      )}
    </div>
  );
}
