import React, { useEffect, useRef, useSyncExternalStore } from 'react';

import type { Signature } from '../../api/types';
import { Button } from '../Button';
import { trans } from '../i18n';
import { Notes, Notice } from '../Notice';
import { inFormWords, optionLabels } from './checks/formWords';
import { unrunWarning } from './checks/unrunCells';
import type { ISubject } from './checks/useInspection';
import { CopyAs } from './CopyAs';
import { gridParameters, type IDraft, type IFieldsProps, mayStop, PLACED } from './draft';
import { GridFields } from './grid/GridFields';
import { LaunchBar } from './LaunchBar';
import { Hardware, profileOf } from './options/Hardware';
import { MetricFields } from './options/MetricFields';
import { MoreOptions, rareOptions } from './options/MoreOptions';
import { OptionField } from './options/OptionField';
import { Ranking } from './options/Ranking';
import { SearchFields } from './options/SearchFields';
import { SpendLess } from './options/SpendLess';
import { Shipped } from './Shipped';
import { type ILauncherProps, useChecks, useLaunch } from './useLaunch';

/** The form below the choice of code. */
export function LaunchForm(props: ILauncherProps & { subject: ISubject }): JSX.Element {
  const { drafts, overview, source, subject } = props;
  const { code, draftKey } = subject;
  const draft = useSyncExternalStore(drafts.subscribe, () => drafts.draft(draftKey));
  const { cells = [] } = useSyncExternalStore(source.subscribe, source.get);
  const node = useRef<HTMLDivElement>(null);
  const checks = useChecks(props, subject, draft);
  const launch = useLaunch(props, subject, checks, () => showTrouble(node.current));
  useEffect(() => launch.refusal && showTrouble(node.current), [launch.refusal]);

  const { plan, advice, inspected } = checks;
  const { signature, found } = inspected;
  const profile = profileOf(overview.profiles, draft);
  const kind = profile?.kind ?? 'gpu';
  const labels = optionLabels(kind === 'cpu');
  const names = signature.parameters.map(({ name }) => name);
  const refusal = launch.refusal ?? checks.refusal ?? launch.shipment.refusal;
  const message = refusal && inFormWords(refusal.message, labels, refusal.field, names);
  const told = plan ? [...plan.notes, ...(launch.shipment.value?.notes ?? [])] : [];
  const notes = [...new Map(told.map(note => [note.text, note])).values()].map(note => ({
    ...note,
    text: inFormWords(note.text, labels, null, names),
  }));
  const unrun =
    code.kind === 'function' && unrunWarning(cells, code.name, inspected.asking ? '' : found?.text);

  const fields: IFieldsProps = {
    draft,
    code,
    labels,
    errorFor: field => (refusal?.field === field ? message : undefined),
    doubtFor: field => advice?.doubts[field],
    onEdit: change => {
      launch.forget();
      if (code.kind === 'function') {
        drafts.pin(code.name);
      }
      drafts.edit(draftKey, change);
    },
  };
  const axes = Object.entries(checks.form.grid).flatMap(([name, text]) =>
    text ? name.split(',') : [],
  );
  return (
    <div ref={node} className="jp-GpuFarm-fields">
      <div className="jp-GpuFarm-essentials">
        {unrun && <Notice level="warning">{unrun}</Notice>}
        <GridFields {...fields} {...{ plan, inspected }} />
        <div className="jp-GpuFarm-group">
          <OptionField form={fields} name="seeds" />
          <MetricFields {...fields} advice={advice} goal={checks.goal} />
        </div>
      </div>
      <div className="jp-GpuFarm-group">
        <OptionField form={fields} name="name" />
        <SearchFields {...fields} />
      </div>
      <Ranking {...fields} axes={axes} />
      <Hardware {...fields} profiles={overview.profiles} />
      <SpendLess {...fields} kind={kind} />
      <MoreOptions {...fields} />
      <div className="jp-GpuFarm-group jp-GpuFarm-remarks" tabIndex={-1}>
        <Notes notes={notes} />
        {plan && <Shipped {...launch.shipment} />}
        {plan && <CopyAs snippets={plan.snippets} outdated={!checks.settled} />}
      </div>
      <LaunchBar
        {...{ plan, profile, launch }}
        atMost={mayStop(draft)}
        refused={Boolean(checks.refusal ?? launch.shipment.refusal)}
        problem={refusal && !hasField(refusal.field, signature, draft) ? message : undefined}
        warnings={notes.filter(({ level }) => level === 'warning').length}
        onShowWarnings={() => reveal(node.current?.querySelector('.jp-GpuFarm-remarks'))}
      >
        <Button
          title={trans.__('Empty the form')}
          onClick={() => {
            launch.forget();
            drafts.reset(draftKey);
          }}
        >
          {trans.__('Reset')}
        </Button>
      </LaunchBar>
    </div>
  );
}

/** Goes to the field with an error, or else to one with a doubt. */
function showTrouble(form: HTMLElement | null): void {
  reveal(form?.querySelector('[aria-invalid="true"]') ?? form?.querySelector('[data-doubt] input'));
}

function reveal(element?: Element | null): void {
  if (element instanceof HTMLElement) {
    element.focus();
    (element.closest('.jp-GpuFarm-field') ?? element).scrollIntoView({ block: 'nearest' });
  }
}

/** Whether the form has a place for an error about this field. */
function hasField(field: string | null, signature: Signature, draft: IDraft): boolean {
  const axes = gridParameters(signature, draft).map(({ name }) => `grid.${name}`);
  return field !== null && ['goal', ...PLACED, ...rareOptions(draft), ...axes].includes(field);
}
