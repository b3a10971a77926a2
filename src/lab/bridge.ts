import type { Kernel } from '@jupyterlab/services';

import { trans } from '../api/i18n';
import { Refused, unwrap } from '../api/refusal';
import type { Answer, Op, Question, Reply } from '../api/source';

type Connection = Pick<Kernel.IKernelConnection, 'info' | 'requestExecute'>;

type Expression =
  | { status: 'ok'; data: { 'text/plain': string } }
  | { status: 'error'; ename: string; evalue: string };

const ATTEMPTS = 5;

/** Calls `jupyter_gpufarm.notebook.bridge`, leaving no history, output or variable behind. */
export function askKernel<O extends Op>(
  kernel: Connection,
  request: Question<O>,
): Promise<Answer<O>> {
  return callKernel(kernel, 'bridge', request);
}

/** The same, for any module of `jupyter_gpufarm.notebook` that has a `call`. */
export async function callKernel<T>(
  kernel: Connection,
  module: string,
  request: object,
): Promise<T> {
  const target = `__import__("jupyter_gpufarm.notebook.${module}", fromlist=["call"])`;
  if ((await kernel.info).language_info.name !== 'python') {
    throw new Refused(
      trans.__('Sweeps run Python functions. Switch this notebook to a Python kernel.'),
    );
  }
  // JSON's quoting of JSON text is also a Python string literal.
  const value = await evaluate(
    kernel,
    `${target}.call(${JSON.stringify(JSON.stringify(request))})`,
  );
  if (value.status === 'error') {
    throw new Refused(explain(value.ename, value.evalue));
  }
  return unwrap(JSON.parse(value.data['text/plain']) as Reply<T>);
}

async function evaluate(kernel: Connection, answer: string): Promise<Expression> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const { content } = await kernel
      .requestExecute({
        code: '',
        silent: true,
        store_history: false,
        allow_stdin: false,
        stop_on_error: false,
        user_expressions: { answer },
      })
      .done.catch(() => {
        throw new Refused(trans.__('The kernel stopped before it answered.'));
      });
    if (content.status === 'ok') {
      return content.user_expressions.answer as Expression;
    }
    if (content.status === 'error') {
      return content;
    }
    // A cell ahead of us failed, and the kernel dropped its queue unrun. Asking again is safe.
  }
  throw new Refused(trans.__('The kernel keeps dropping the request. Try again when it is idle.'));
}

function explain(name: string, message: string): string {
  return name === 'ModuleNotFoundError' && message.includes("'jupyter_gpufarm")
    ? trans.__(
        'This kernel lacks jupyter-gpufarm. Install it there as you did for JupyterLab, or switch to a kernel that has it.',
      )
    : trans.__('The kernel raised %1: %2', name, message);
}
