import { Dialog, Notification, showDialog } from '@jupyterlab/apputils';

import type { Mended } from '../../api/types';
import { trans } from '../../components/i18n';

/** JupyterLab cuts a notification off after so many characters. */
const MOST_CHARACTERS = 140;
const SHOWN_MS = 8000;

export function tell(text: string): void {
  Notification.success(text, { autoClose: SHOWN_MS });
}

/** Shows the notes of a change. A warning stays until it is closed. */
export function tellNotes({ notes }: Mended): void {
  for (const { level, text } of notes) {
    const callback = () =>
      void showDialog({ title: 'GPU Farm', body: text, buttons: [Dialog.okButton()] });
    const actions = [{ label: trans.__('Read all'), callback }];
    Notification.emit(text, level, {
      autoClose: level === 'info' && SHOWN_MS,
      actions: text.length > MOST_CHARACTERS ? actions : [],
    });
  }
}
