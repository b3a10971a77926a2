import { act, screen } from '@testing-library/react';
import user from '@testing-library/user-event';
import { expect, onTestFinished, test, vi } from 'vitest';

import type { SweepDetail } from '../api/types';
import { device, leaderboard, rank, sweep } from '../testing/samples';
import widget from './index';
import type { IModel } from './model';

test('the widget follows its traits, sends its actions and cleans up', async () => {
  const traits = { view: 'sweep', detail: null as SweepDetail | null, error: '' };
  const events = new EventTarget();
  const send = vi.fn();
  const get = vi.fn((trait: keyof typeof traits) => traits[trait]);
  const model: IModel = {
    get: get as IModel['get'],
    on: (event, listener) => events.addEventListener(event, listener),
    off: (event, listener) => events.removeEventListener(event, listener),
    send,
  };
  const set = <K extends keyof typeof traits>(trait: K, value: (typeof traits)[K]) => {
    traits[trait] = value;
    act(() => void events.dispatchEvent(new Event(`change:${trait}`)));
  };
  const el = document.body.appendChild(document.createElement('div'));
  onTestFinished(() => el.remove());
  let cleanUp = () => {};
  act(() => void (cleanUp = widget.render({ model, el })));
  expect(el).toHaveTextContent('Loading');

  const leaders = leaderboard({ ranks: [rank({ n: 2, whole: false })] });
  set('detail', { sweep: sweep(), leaders, devices: [device()] });
  expect(el).toHaveTextContent(/12 trials of train on t4.*Highest accuracy.*2 of 3 seeds.*GPU 0/);
  await user.click(screen.getByRole('button', { name: 'Pause' }));
  expect(send.mock.calls).toEqual([[{ action: 'pause', id: expect.any(String) as string }]]);

  set('error', 'The farm does not answer.');
  expect(el).toHaveTextContent(/The farm does not answer.*3 done/);

  act(cleanUp);
  get.mockClear();
  set('error', '');
  expect(get).not.toHaveBeenCalled();
  expect(el).toBeEmptyDOMElement();
});
