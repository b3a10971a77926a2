import React, { useRef, useSyncExternalStore } from 'react';

import type { Signature, Source } from '../../api/types';
import { Button } from '../Button';
import { trialCount } from '../format';
import { trans } from '../i18n';
import { Notice } from '../Notice';
import { CommonOptions, profileOf } from './CommonOptions';
import { CopyAs } from './CopyAs';
import { COMMON, gridParameters, type IDraft, mayStop, toForm } from './draft';
import { GridFields } from './GridFields';
import { MoreOptions, rareOptions } from './MoreOptions';
import { Preview } from './Preview';
import { SpendLess } from './SpendLess';
import { type ILauncherProps, useLaunch } from './useLaunch';

type Props = ILauncherProps & { code: Source; signature: Signature };

/** The form below the choice of code. */
export function LaunchForm({ code, signature, ...props }: Props): JSX.Element {
  const { drafts, overview } = props;
  const draft = useSyncExternalStore(drafts.subscribe, drafts.get);
  const request = { signature, form: toForm(signature, draft), source: code };
  const { planned, shipment, attempt, launch, ready, kernelBusy } = useLaunch(props, request);
  const plan = planned.value;
  const refusal = attempt.refusal ?? planned.refusal;
  const node = useRef<HTMLDivElement>(null);

  const fields = {
    draft,
    plan,
    errorFor: (field: string) => (refusal?.field === field ? refusal.message : undefined),
    onEdit: (change: Partial<IDraft>) => {
      attempt.forget();
      // An edit pins the function, or running a cell could swap it under the user's hands.
      drafts.edit({ [code.kind]: code.name, ...change });
    },
  };
  const press = (probe: boolean) => {
    if (ready) {
      launch(probe);
    } else if (planned.refusal) {
      node.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
      planned.recheck(); // The cause may lie outside the form, as with a gateway that was down.
    }
  };
  const kind = profileOf(overview.profiles, draft)?.kind ?? 'gpu';
  const atMost = mayStop(draft);
  const count = plan ? trialCount(plan.trials) : trans.__('sweep');
  const verb = plan && atMost ? trans.__('Launch up to %1', count) : trans.__('Launch %1', count);

  return (
    <div ref={node} className="jp-GpuFarm-fields">
      <GridFields signature={signature} {...fields} />
      <CommonOptions profiles={overview.profiles} {...fields} />
      <SpendLess kind={kind} {...fields} />
      <MoreOptions {...fields} />
      <div className="jp-GpuFarm-group">
        {refusal && !hasField(refusal.field, signature, draft) && (
          <Notice level="error">{refusal.message}</Notice>
        )}
        <Preview {...{ plan, shipment, kind, atMost }} refused={planned.refusal !== undefined} />
        {/* Not `disabled`: that would drop the focus, and pressing it leads to the error. */}
        <Button
          type="submit"
          data-tone="primary"
          aria-disabled={!ready}
          onClick={() => press(false)}
        >
          {attempt.working ? trans.__('Launching…') : verb}
        </Button>
        <div className="jp-GpuFarm-buttons jp-GpuFarm-stretch">
          <Button
            title={trans.__('Runs one trial, then pauses. Resume runs the rest.')}
            aria-disabled={!ready || plan?.trials === 1}
            onClick={() => plan?.trials !== 1 && press(true)}
          >
            {trans.__('Try one trial first')}
          </Button>
          <Button
            onClick={() => {
              attempt.forget();
              drafts.reset();
            }}
          >
            {trans.__('Reset')}
          </Button>
        </div>
        {plan && <CopyAs snippets={plan.snippets} outdated={planned.pending} />}
        {kernelBusy && !attempt.working && (
          <Notice level="info">
            {trans.__('The kernel is busy. A launch waits until it is free.')}
          </Notice>
        )}
        {kernelBusy && attempt.working && (
          <Notice level="info">{trans.__('Waiting for the kernel.')}</Notice>
        )}
      </div>
    </div>
  );
}

/** Whether the form has a place for an error about this field. */
function hasField(field: string | null, signature: Signature, draft: IDraft): boolean {
  const axes = gridParameters(signature, draft).map(({ name }) => `grid.${name}`);
  return field !== null && [draft.goal, ...COMMON, ...rareOptions(draft), ...axes].includes(field);
}
