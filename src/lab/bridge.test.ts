import { expect, test } from 'vitest';

import { fakeKernel, reply } from '../testing/kernel';
import { askKernel } from './bridge';

const listFunctions = (kernel: Parameters<typeof askKernel>[0]) =>
  askKernel(kernel, { op: 'functions' });

test('typed text reaches the kernel silently, inside one string literal', async () => {
  const { kernel, execute } = fakeKernel();
  execute.mockResolvedValue(reply({ result: { name: 'digits' } }));
  const form = { grid: { tag: '"a\\b", \'c\')\n' }, options: {} };

  const question = { op: 'launch', source: { kind: 'function', name: 'train' }, form } as const;

  expect(await askKernel(kernel, question)).toEqual({ name: 'digits' });

  const [request] = execute.mock.calls[0]!;
  expect(request).toMatchObject({ code: '', silent: true, store_history: false });
  const literal = /\.call\((".*")\)$/.exec(request.user_expressions.answer)![1]!;
  const sent: unknown = JSON.parse(JSON.parse(literal) as string);
  expect(sent).toEqual(question);
});

test('a refusal keeps its field', async () => {
  const { kernel, execute } = fakeKernel();
  const refusal = { message: 'That name is taken.', field: 'name' };
  execute.mockResolvedValue(reply({ refusal }));
  await expect(listFunctions(kernel)).rejects.toMatchObject(refusal);
});

test.each([
  ['jupyter_gpufarm', 'This kernel lacks jupyter-gpufarm'],
  ['pydantic', "ModuleNotFoundError: No module named 'pydantic'"],
])('a kernel without %s says so', async (module, words) => {
  const { kernel, execute } = fakeKernel();
  const evalue = `No module named '${module}'`;
  const answer = { status: 'error', ename: 'ModuleNotFoundError', evalue };
  execute.mockResolvedValue({ status: 'ok', user_expressions: { answer } });
  await expect(listFunctions(kernel)).rejects.toThrow(words);
});

test('a request dropped behind a failed cell is sent again', async () => {
  const { kernel, execute } = fakeKernel();
  execute.mockResolvedValueOnce({ status: 'aborted' }).mockResolvedValue(reply({ result: [] }));
  expect(await listFunctions(kernel)).toEqual([]);
});

test('a kernel of another language is sent nothing', async () => {
  const { kernel, execute } = fakeKernel('R');
  await expect(listFunctions(kernel)).rejects.toThrow('Python kernel');
  expect(execute).not.toHaveBeenCalled();
});
