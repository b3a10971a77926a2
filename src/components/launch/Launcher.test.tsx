import { act, screen, waitFor } from '@testing-library/react';
import user from '@testing-library/user-event';
import { expect, test } from 'vitest';

import { Refused } from '../../api/refusal';
import type { Plan } from '../../api/types';
import { overview, signature, sweep } from '../../testing/samples';
import { PLAN, showSidebar } from '../../testing/sidebar';

const source = { kind: 'function', name: 'train' };
const button = (name: string) => screen.getByRole('button', { name });
const field = (name: string) => screen.getByLabelText(name);
const submit = () => screen.getByRole('button', { name: /^Launch/ });
const ready = () => waitFor(() => expect(submit()).toHaveAttribute('aria-disabled', 'false'));

test('what was typed is counted, then launched as text', async () => {
  const { plan, launch } = showSidebar();
  const axes = [{ name: 'lr', values: ['0.001', '0.01'], types: ['float'], count: 2 }];
  plan.mockResolvedValue({ ...PLAN, axes, configurations: 2, seeds: 3, trials: 6 });
  expect(field('width')).toHaveAttribute('placeholder', '64');
  expect(screen.queryByLabelText('seed')).toBeNull();

  await user.type(field('lr'), '1e-3,1e-2');
  await user.type(field('Seeds'), '3');
  await user.type(field('Metric'), 'loss');
  await user.selectOptions(field('Goal'), 'minimize');
  await ready();
  expect(field('lr')).toHaveAccessibleDescription(/0.001.*0.01.*float/);
  expect(screen.getByRole('status')).toHaveTextContent('2 configurations × 3 seeds');

  await user.click(screen.getByRole('button', { name: 'Launch 6 trials' }));
  const form = { grid: { lr: '1e-3,1e-2' }, options: { seeds: '3', minimize: 'loss' } };
  expect(launch.mock.calls).toEqual([[{ op: 'launch', source, form, probe: false }]]);
  await waitFor(() => expect(field('lr')).not.toBeVisible());
  expect(screen.getByRole('button', { name: /^Sweeps/ })).toHaveFocus();
});

test.each([
  ['grid.width', 'width'],
  ['seeds', 'Seeds'],
  ['maximize', 'Metric'],
  ['profile', 'Profile'],
  ['timeout', 'Timeout'],
])('an error about %s is beside %s, and stops the launch', async (name, label) => {
  const { plan, launch } = showSidebar();
  plan.mockRejectedValue(new Refused('That will not do.', name));
  await waitFor(() => expect(field(label)).toHaveAccessibleDescription('That will not do.'));
  await user.click(submit());
  expect(field(label)).toHaveFocus();
  expect(launch).not.toHaveBeenCalled();
});

test('a refused launch is shown even with no field of its own, until the next edit', async () => {
  const { launch } = showSidebar();
  launch.mockRejectedValue(new Refused('It cannot be pickled.', 'code'));
  await ready();
  await user.click(submit());
  expect(await screen.findByRole('alert')).toHaveTextContent('It cannot be pickled.');
  await user.type(field('Name'), 'x');
  expect(screen.queryByRole('alert')).toBeNull();
});

test('the keys of a config file can be added to the grid', async () => {
  const { launch } = showSidebar();
  await user.click(screen.getByText('More options'));
  await user.type(field('Config file'), 'c.yaml');
  await user.type(field('Parameter'), 'model.depth{Enter}');
  await user.type(field('model.depth'), '2');
  await ready();
  await user.click(submit());
  const form = { grid: { 'model.depth': '2' }, options: { config: 'c.yaml' } };
  expect(launch.mock.calls).toEqual([[{ op: 'launch', source, form, probe: false }]]);
});

test('a plan for older text allows no launch', async () => {
  const { plan } = showSidebar();
  let finish: ((plan: Plan) => void) | undefined;
  plan.mockImplementationOnce(() => new Promise(resolve => (finish = resolve)));
  await waitFor(() => expect(finish).toBeDefined());
  await user.type(field('Seeds'), '1');
  await act(() => Promise.resolve(finish?.({ ...PLAN, trials: 99 })));
  await ready();
  expect(submit()).toHaveTextContent('Launch 1 trial');
});

test('a second press does not launch twice', async () => {
  const { launch, source } = showSidebar();
  launch.mockReturnValue(new Promise(() => {}));
  source.set({ busy: true });
  await ready();
  await user.dblClick(submit());
  expect(launch).toHaveBeenCalledOnce();
  expect(screen.getByText('Waiting for the kernel.')).toBeVisible();
});

test('a function with **kwargs takes parameters by name', async () => {
  const { source, launch } = showSidebar();
  source.set({ functions: [signature({ takes_any: true })] });
  await user.type(field('Parameter'), 'depth{Enter}');
  await user.type(field('depth'), '2,3');
  await ready();
  await user.keyboard('{Enter}');
  expect(launch.mock.calls).toMatchObject([[{ form: { grid: { depth: '2,3' } } }]]);
  await user.click(button('New sweep'));
  await user.click(button('Remove depth'));
  expect(screen.queryByLabelText('depth')).toBeNull();
});

test('each obstacle is named, and the draft outlives it', async () => {
  const { source } = showSidebar();
  await user.type(field('lr'), '0.1');
  const section = screen.getByRole('region', { name: 'New sweep' });
  source.set({ functions: [] });
  expect(section).toHaveTextContent('No functions yet');
  source.set({ busy: true });
  expect(section).toHaveTextContent('The kernel is busy');
  source.set({ problem: 'This kernel lacks jupyter-gpufarm.' });
  expect(section).toHaveTextContent('lacks jupyter-gpufarm');
  source.set({ notebook: null });
  expect(section).toHaveTextContent('No notebook is open');
  source.set({ notebook: 'a.ipynb', problem: null, functions: [signature()] });
  expect(field('lr')).toHaveValue('0.1');
});

test('a preview that never comes does not hold up a trial run', async () => {
  const { plan, preview, launch } = showSidebar();
  plan.mockResolvedValue({ ...PLAN, trials: 4 });
  preview.mockReturnValue(new Promise(() => {}));
  await waitFor(() => expect(preview).toHaveBeenCalled());
  await user.click(button('Try one trial first'));
  expect(launch.mock.calls).toMatchObject([[{ probe: true }]]);
});

test('a warning shows once, and an estimate comes when a trial has been timed', async () => {
  const { plan, preview, live } = showSidebar({ overview: overview({ sweeps: [] }) });
  const notes = [{ level: 'warning' as const, text: 'The seed is unused.' }];
  plan.mockResolvedValue({ ...PLAN, notes });
  preview.mockResolvedValue({ files: [{ name: 'net.py', size: 10 }], size: 3 << 20, notes });
  await screen.findByText('Ships 1 file, 3.0 MiB in all');
  expect(screen.getAllByText('The seed is unused.')).toHaveLength(1);

  const estimate = { based_on: 'digits', seconds: 600, gpu_hours: 2, cost: 0.7 };
  plan.mockResolvedValue({ ...PLAN, estimate });
  live.set({ overview: overview({ sweeps: [sweep({ trial_seconds: 5 })] }) });
  expect(await screen.findByText('About 10 min · 2.00 GPU-hours · $0.70')).toBeVisible();
});

test('a clone never falls back to another function', () => {
  const { drafts } = showSidebar();
  const form = { grid: {}, options: {} };
  act(() =>
    drafts.clone('old', {
      source: { kind: 'function', name: 'fit' },
      signature: signature(),
      form,
    }),
  );
  expect(field('Function')).toHaveAccessibleDescription(/no fit\(\) in digits.ipynb/);
  expect(screen.queryByRole('button', { name: /^Launch/ })).toBeNull();
});

test('where the clipboard is barred, the code is shown to copy by hand', async () => {
  const { plan } = showSidebar();
  plan.mockResolvedValue({ ...PLAN, snippets: { python: 'gf.launch(train)' } });
  await ready();
  await user.click(button('Python'));
  expect(await screen.findByLabelText('Code to copy')).toHaveValue('gf.launch(train)');
});
