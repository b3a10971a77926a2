import { Dialog, Notification, showDialog } from '@jupyterlab/apputils';
import React from 'react';

import { Refused, toRefusal } from '../../api/refusal';
import type { FollowUpClient } from '../../components/followUp/client';
import { type ITypedValues, ValuesForm } from '../../components/followUp/ValuesForm';
import { trialCount } from '../../components/format';
import { trans } from '../../components/i18n';
import { tell, tellNotes } from './outcome';

/** Asks for values, and extends the sweep. After a refusal it asks again, with what was typed. */
export async function addValues(client: FollowUpClient): Promise<void> {
  const [axes, { counts }] = await Promise.all([client.axes(), client.status()]);
  if (!axes[0]) {
    throw new Refused(trans.__('The code of this sweep has no parameters.'));
  }
  let typed: ITypedValues = { parameter: axes[0].name, values: '', earlier: '' };
  let problem = '';
  do {
    const { button } = await showDialog({
      title: trans.__('Add values to %1', client.name),
      body: (
        <ValuesForm
          {...{ axes, problem }}
          trials={counts.total}
          initial={typed}
          onChange={now => (typed = now)}
        />
      ),
      buttons: [Dialog.cancelButton(), Dialog.okButton({ label: trans.__('Add and run') })],
      focusNodeSelector: 'input',
    });
    problem = button.accept ? await extend(client, typed) : '';
  } while (problem);
}

/** Returns why it was refused, if it was. */
async function extend(client: FollowUpClient, typed: ITypedValues): Promise<string> {
  const { parameter, values, earlier } = typed;
  if (!values.trim()) {
    return trans.__('Type at least one new value.');
  }
  const waiting = Notification.emit(trans.__('Adding the values…'), 'in-progress', {
    autoClose: false,
  });
  try {
    const mended = await client.mend({
      op: 'extend',
      grid: { [parameter]: values },
      earlier: { [parameter]: earlier },
    });
    tell(
      mended.trials
        ? trans.__('Added %1 to %2.', trialCount(mended.trials), client.name)
        : trans.__('%1 has those values already, so no trial was added.', client.name),
    );
    tellNotes(mended);
    return '';
  } catch (error) {
    return toRefusal(error).message;
  } finally {
    Notification.dismiss(waiting);
  }
}
