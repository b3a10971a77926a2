import { useCallback, useSyncExternalStore } from 'react';

import type { Inspection, Refusal, Signature, Source } from '../../../api/types';
import type { ICodeSource } from '../../../api/source';
import { useAnswer } from '../../useAnswer';

/** The code that a form is about. */
export interface ISubject {
  code: Source;
  /** Tells it from all other code, and so finds its draft. */
  draftKey: string;
  signature: Signature;
  /** For a file, which has been read already. */
  found?: Inspection;
}

export interface IInspected {
  /** With the keys of the config file. */
  signature: Signature;
  found?: Inspection;
  /** The config file's keys are still to come, or `refusal` says why they are not. */
  lacksKeys: boolean;
  refusal?: Refusal;
  asking: boolean;
  recheck: () => void;
}

const TYPING_PAUSE_MS = 400;

/** What reading the code and its config file gives. */
export function useInspection(
  source: ICodeSource,
  subject: ISubject,
  config: string,
  active: boolean,
): IInspected {
  const { revision } = useSyncExternalStore(source.subscribe, source.get);
  const request = { source: subject.code, form: { grid: {}, options: { config } } };
  const { value, refusal, pending, asking, recheck } = useAnswer(
    useCallback((what: typeof request) => source.ask({ op: 'inspect', ...what }), [source]),
    request,
    {
      enabled: active && (config !== '' || !subject.found),
      pause: config ? TYPING_PAUSE_MS : 0,
      revision: JSON.stringify([revision, subject.signature]),
    },
  );
  const hasKeys = config !== '' && value !== undefined;
  return {
    signature: hasKeys ? { ...value.signature, name: subject.signature.name } : subject.signature,
    found: subject.found ?? value,
    lacksKeys: config !== '' && (pending || !value),
    refusal: config && !pending ? refusal : undefined,
    asking,
    recheck,
  };
}
