import { trans } from './i18n';
import { Missing, Refused, ServerStopped, SignedOut } from './refusal';
import type { Refusal } from './types';

/** Sends a request to a path under `/gpufarm/api/v1/`, with the user's credentials. */
export type Transport = (path: string, init: RequestInit) => Promise<Response>;

const TIMEOUT_MS = 60_000;

/** Every failure is a `Refused` whose message can be shown as it is. */
export async function send(via: Transport, path: string, init?: RequestInit): Promise<Response> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await via(path, { signal, ...init }).catch(() => {
    throw new Refused(trans.__('The Jupyter server does not answer.'));
  });
  if (response.ok) {
    return response;
  }
  const answer: unknown = await response.json().catch(() => null);
  if (isRefusal(answer) && response.status !== 403) {
    throw new (response.status === 404 ? Missing : Refused)(answer.message, answer.field);
  }
  throw explain(response.status);
}

export function jsonOf<T>(response: Response): Promise<T> {
  return response.json().catch(() => {
    throw new Refused(trans.__('The answer was cut short, or is not that of the Jupyter server.'));
  }) as Promise<T>;
}

function isRefusal(answer: unknown): answer is Refusal {
  return typeof answer === 'object' && answer !== null && 'message' in answer && 'field' in answer;
}

/** For the errors that come from Jupyter or a proxy, which say nothing of use. */
function explain(status: number): Refused {
  switch (status) {
    case 401:
    case 403:
      return new SignedOut(
        trans.__('You are signed out, or not allowed to do this. Reload the page to sign in.'),
      );
    case 404:
      return new Refused(
        trans.__(
          'The GPU Farm server extension is not running. Run "%1" and restart JupyterLab.',
          'jupyter server extension enable jupyter_gpufarm',
        ),
      );
    case 424:
      return new ServerStopped(
        trans.__('Your Jupyter server has stopped. Reload the page to start it again.'),
      );
    case 502:
    case 503:
    case 504:
      return new Refused(
        trans.__('The Jupyter server cannot be reached. It may have stopped, or be starting.'),
      );
    default:
      return new Refused(
        trans.__('The Jupyter server failed (error %1). Its log may say why.', status),
      );
  }
}
