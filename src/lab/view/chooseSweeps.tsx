import { Dialog, showDialog } from '@jupyterlab/apputils';
import { ReactWidget } from '@jupyterlab/ui-components';
import React from 'react';

import type { SweepView } from '../../api/types';
import { trans } from '../../components/i18n';
import { SweepChoice } from '../../components/view/compare/SweepChoice';

/** Asks which of `sweeps` to compare with the one called `name`. Empty if the user declines. */
export async function chooseSweeps(name: string, sweeps: SweepView[]): Promise<string[]> {
  const others = sweeps.filter(sweep => sweep.name !== name);
  const title = trans.__('Compare %1 with', name);
  if (others.length === 0) {
    const body = trans.__('There is no other sweep yet. Launch one, for instance with Clone.');
    await showDialog({ title, body, buttons: [Dialog.okButton()] });
    return [];
  }
  let chosen: string[] = [];
  const body = ReactWidget.create(
    <SweepChoice sweeps={others} onChange={names => (chosen = names)} />,
  );
  const buttons = [Dialog.cancelButton(), Dialog.okButton({ label: trans.__('Compare') })];
  return (await showDialog({ title, body, buttons })).button.accept ? chosen : [];
}
