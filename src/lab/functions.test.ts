import type { INotebookTracker } from '@jupyterlab/notebook';
import type { Kernel } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';

import { fakeKernel, reply } from '../testing/kernel';
import { signature } from '../testing/samples';
import { NotebookFunctions } from './functions';

function notebook(name: string) {
  const { kernel, execute } = fakeKernel();
  execute.mockResolvedValue(reply({ result: [signature({ name })] }));
  const sessionContext = {
    session: { kernel },
    isReady: true,
    ready: Promise.resolve(),
    kernelChanged: new Signal({}),
    statusChanged: new Signal<object, Kernel.Status>({}),
  };
  const context = {
    localPath: `work/${name}.ipynb`,
    pathChanged: new Signal({}),
    model: { cells: [], contentChanged: new Signal({}) },
  };
  const setStatus = (status: Kernel.Status) => {
    Object.assign(kernel, { status });
    sessionContext.statusChanged.emit(status);
  };
  return { sessionContext, context, execute, setStatus };
}

function follow(currentWidget: object) {
  const tracker = { currentWidget, currentChanged: new Signal<object, object>({}) };
  return { tracker, source: new NotebookFunctions(tracker as unknown as INotebookTracker) };
}

const settle = () => vi.advanceTimersByTimeAsync(0);

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test('the kernel is asked only while someone watches', async () => {
  const panel = notebook('a');
  const { source } = follow(panel);
  source.refresh();
  await settle();
  expect(panel.execute).not.toHaveBeenCalled();

  source.setActive(true);
  await settle();
  expect(source.get()).toMatchObject({ notebook: 'a.ipynb', functions: [{ name: 'a' }] });
});

test('many cells that end during a request cost one more request', async () => {
  const panel = notebook('a');
  const { source } = follow(panel);
  source.setActive(true);
  [1, 2, 3].forEach(() => source.refresh());
  await settle();
  expect(panel.execute).toHaveBeenCalledTimes(2);
});

test("a slow kernel's answer does not replace the functions of the next notebook", async () => {
  const slow = notebook('slow');
  slow.execute.mockReturnValue(
    new Promise(resolve => setTimeout(resolve, 5000, reply({ result: [] }))),
  );
  const { source, tracker } = follow(slow);
  source.setActive(true);
  tracker.currentChanged.emit(notebook('next'));
  await vi.runAllTimersAsync();
  expect(source.get()).toMatchObject({ notebook: 'next.ipynb', functions: [{ name: 'next' }] });
});

test('a kernel counts as busy only after a while', async () => {
  const panel = notebook('a');
  const { source } = follow(panel);
  panel.setStatus('busy');
  await vi.advanceTimersByTimeAsync(500);
  expect(source.get().busy).toBe(false);
  await vi.advanceTimersByTimeAsync(500);
  expect(source.get().busy).toBe(true);
  panel.setStatus('idle');
  expect(source.get().busy).toBe(false);
});

test('a restart forgets the functions', async () => {
  const panel = notebook('a');
  const { source } = follow(panel);
  source.setActive(true);
  await settle();
  panel.execute.mockResolvedValue(reply({ result: [] }));
  panel.setStatus('restarting');
  panel.setStatus('idle');
  await settle();
  expect(source.get().functions).toEqual([]);
});
