import { act, screen, waitFor } from '@testing-library/react';
import user from '@testing-library/user-event';
import { expect, type Mock, test } from 'vitest';

import { Refused } from '../../api/refusal';
import type { Plan } from '../../api/types';
import { overview, signature, sweep } from '../../testing/samples';
import { ADVICE, inspection, PLAN, showSidebar } from '../../testing/sidebar';

const source = { kind: 'function', name: 'train' };
const button = (name: string) => screen.getByRole('button', { name });
const field = (name: string) => screen.getByLabelText(name);
const submit = () => screen.getByRole('button', { name: /^Launch/ });
const ready = () => waitFor(() => expect(submit()).toHaveAttribute('aria-disabled', 'false'));

const launched = (launch: Mock, question: object) =>
  waitFor(() => expect(launch.mock.calls).toMatchObject([[question]]));

test('what was typed is counted, then launched as text', async () => {
  const { plan, launch } = showSidebar();
  const axes = [{ name: 'lr', values: ['0.001', '0.01'], types: ['float'], count: 2 }];
  plan.mockResolvedValue({ ...PLAN, axes, configurations: 2, seeds: 3, trials: 6 });
  expect(field('width')).toHaveAttribute('placeholder', '64');
  expect(screen.queryByLabelText('seed')).toBeNull();

  await user.type(field('lr'), '1e-3,1e-2');
  await user.type(field('Seeds'), '3');
  await user.type(field('Metric'), 'loss');
  await user.selectOptions(field('Best is'), 'minimize');
  await ready();
  expect(field('lr')).toHaveAccessibleDescription(/0.001.*0.01.*float/);
  expect(screen.getByRole('status')).toHaveTextContent('2 configurations × 3 seeds');

  await user.click(screen.getByRole('button', { name: 'Launch 6 trials' }));
  const form = { grid: { lr: '1e-3,1e-2' }, options: { seeds: '3', minimize: 'loss' } };
  await launched(launch, { op: 'launch', source, form, probe: false });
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
  await waitFor(() => expect(field(label)).toHaveFocus());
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

test('the keys of a config file are offered, with their values', async () => {
  const { launch, inspect } = showSidebar();
  const depth = { ...signature().parameters[0]!, name: 'model.depth', default: '4' };
  const withKeys = inspection({ signature: signature({ parameters: [depth] }) });
  inspect.mockImplementation(({ form }) =>
    Promise.resolve(form?.options.config ? withKeys : inspection({ named_configs: ['c.yaml'] })),
  );
  await user.click(await screen.findByText('Sweep the keys of c.yaml'));
  expect(await screen.findByLabelText('model.depth')).toHaveAttribute('placeholder', '4');
  await user.type(field('model.depth'), '2{Enter}');
  await launched(launch, { form: { grid: { 'model.depth': '2' }, options: { config: 'c.yaml' } } });
});

test("Enter straight after typing waits for the server's guess, and then launches", async () => {
  const { advise, launch } = showSidebar();
  advise.mockImplementation(({ about }) =>
    Promise.resolve({ ...ADVICE, direction: about?.metric === 'latency' ? 'minimize' : null }),
  );
  await user.type(field('Metric'), 'latency{Enter}');
  await launched(launch, { form: { options: { minimize: 'latency' } } });
  expect(field('Best is')).toHaveAccessibleDescription(/Guessed/);
});

test('with no guess, a metric is not launched in either direction', async () => {
  const { advise, launch } = showSidebar();
  advise.mockRejectedValue(new Refused('It does not answer.'));
  await user.type(field('Metric'), 'latency{Enter}');
  await waitFor(() => expect(field('Best is')).toHaveFocus());
  expect(launch).not.toHaveBeenCalled();
});

test('a doubtful value takes a second press', async () => {
  const { advise, launch } = showSidebar();
  advise.mockResolvedValue({ ...ADVICE, doubts: { 'grid.lr': 'Not a number.' } });
  await user.type(field('lr'), '0.0O1{Enter}');
  await screen.findByText('Launch 1 trial anyway');
  expect(launch).not.toHaveBeenCalled();
  await user.keyboard('{Enter}');
  await launched(launch, { form: { grid: { lr: '0.0O1' } } });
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
  await waitFor(() => expect(launch).toHaveBeenCalled());
  await user.click(submit());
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
  await launched(launch, { form: { grid: { depth: '2,3' } } });
  await waitFor(() => expect(field('lr')).not.toBeVisible());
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
  await launched(launch, { probe: true });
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

test.each([
  ['fit', '/home/ada/digits.ipynb', 'old ran a fit() that this kernel does not have'],
  ['train', '/home/ada/other.ipynb', 'old ran train() of /home/ada/other.ipynb'],
  ['train', null, 'it is not known from which notebook'],
])('a clone of %s in %s takes another function only when told to', async (name, place, words) => {
  const { drafts } = showSidebar();
  const form = { grid: { lr: '5' }, options: {} };
  const earlier = signature({ name, defined_in: place });
  act(() => drafts.clone('old', { source: { kind: 'function', name }, signature: earlier, form }));
  expect(screen.getByRole('form', { name: 'New sweep' })).toHaveTextContent(words);
  expect(screen.queryByRole('button', { name: /^Launch/ })).toBeNull();
  await user.click(button('Use this notebook’s train()'));
  expect(field('lr')).toHaveValue('5');
});

test('where the clipboard is barred, the code is shown to copy by hand', async () => {
  const { plan } = showSidebar();
  plan.mockResolvedValue({ ...PLAN, snippets: { python: 'gf.launch(train)' } });
  await ready();
  await user.click(button('Python'));
  expect(await screen.findByLabelText('Code to copy')).toHaveValue('gf.launch(train)');
});
