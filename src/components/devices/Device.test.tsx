import { render, screen } from '@testing-library/react';
import user from '@testing-library/user-event';
import React from 'react';
import { expect, test, vi } from 'vitest';

import type { DeviceView } from '../../api/types';
import { device, overview } from '../../testing/samples';
import { HeldGpus } from '../HeldGpus';
import { Devices } from './Devices';
import { stretches } from './Sparkline';

function show(change: Partial<DeviceView> = {}): HTMLElement {
  render(<Devices devices={[device(change)]} />);
  return screen.getByRole('listitem');
}

test('a GPU shows its readings and its trial', () => {
  const item = show();
  expect(screen.getByRole('meter')).toHaveAttribute('aria-valuenow', '87');
  for (const text of ['Tesla T4', '3.0/16 GiB', '62/70 W', '54 °C', 'lr=0.01', 'seed 2']) {
    expect(item).toHaveTextContent(text);
  }
});

test('what is not known is n/a, never 0', () => {
  show({ utilization: null, memory_used: null, power: null, temperature: null });
  expect(screen.getAllByText('n/a')).toHaveLength(4);
  expect(screen.queryByRole('meter')).toBeNull();
});

test('an idle GPU says so, and 0 is a reading', () => {
  expect(show({ utilization: 0, trials: [] })).toHaveTextContent(/0%.*Idle/);
});

test("somebody else's GPU says whose it is, as text", () => {
  const item = show({ trials: [], taken_by: 'ada (<b>, pid 7)' });
  expect(item).toHaveTextContent('In use by ada (<b>, pid 7)');
  expect(item).not.toHaveTextContent('Idle');
});

test.each([[[]], [device().trials]])('a GPU that is set aside says so, and is not idle', trials => {
  const item = show({ set_aside: true, idle_seconds: 180, trials });
  expect(item).toHaveTextContent('Set aside: trials fail on it');
  expect(item).toHaveAttribute('data-wasted', 'false');
});

test('its tile and the status bar say so too', () => {
  const devices = Array.from({ length: 9 }, (_, n) => device({ id: `g${n}`, set_aside: n === 4 }));
  render(<Devices devices={devices} />);
  expect(screen.getByRole('button', { name: /Set aside/ })).toHaveTextContent('aside');
  render(<HeldGpus overview={overview({ devices })} problem={null} onClick={vi.fn()} />);
  expect(screen.getByRole('button', { name: /9 GPUs · 1 set aside/ })).toBeVisible();
});

test.each([true, false])('the figures are called those of the whole if shared: %s', shared => {
  expect(show({ shared }).textContent.includes('for the whole GPU')).toBe(shared);
});

test('a CPU slot claims no power or temperature', () => {
  const item = show({ kind: 'cpu', label: 'CPU slot 1', utilization: 180 });
  expect(item).toHaveTextContent('180%');
  expect(item).not.toHaveTextContent(/GPU|Power|Temp/);
  expect(screen.getByRole('meter', { name: /CPU use/ })).toHaveAttribute('aria-valuenow', '100');
});

test('a sparkline ends at the right, and breaks where a sample is missing', () => {
  expect(stretches([0, 100, null, 25])).toEqual([
    [
      { x: 56, y: 100 },
      { x: 57, y: 0 },
    ],
    [{ x: 59, y: 75 }],
  ]);
});

test('many GPUs are tiles with one tab stop, each of which unfolds', async () => {
  const devices = Array.from({ length: 64 }, (_, n) => device({ id: `g${n}`, label: `GPU ${n}` }));
  render(<Devices devices={devices} />);
  expect(screen.queryByRole('meter')).toBeNull();
  await user.keyboard('{Tab}{Tab}{End}{ArrowLeft}{Enter}');
  expect(screen.getByRole('listitem', { name: 'GPU 62' })).toHaveTextContent('3.0/16 GiB');
  await user.keyboard('{Shift>}{Tab}{/Shift}{Enter}');
  expect(document.querySelectorAll('[role=meter]')).toHaveLength(64);
});

test.each([
  [2, false],
  [180, true],
])('a GPU that is paid for and idle for %i s stands out: %s', (idle_seconds, standsOut) => {
  expect(show({ trials: [], idle_seconds }).textContent.includes('still paid for')).toBe(standsOut);
});
