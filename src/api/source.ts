import type { Watchable } from './store';
import type {
  Advice,
  AdviceRequest,
  BridgeRequest,
  Inspection,
  Refusal,
  Shipment,
  Signature,
  SweepView,
} from './types';

interface IAnswers {
  functions: Signature[];
  inspect: Inspection;
  advise: Advice;
  preview: Shipment;
  launch: SweepView;
}

/** `advise` is passed on to the server, with `about` as its request. */
export type Op = BridgeRequest['op'] | 'advise';
export type Question<O extends Op> = Partial<Omit<BridgeRequest, 'op'>> & {
  op: O;
  about?: AdviceRequest;
};
export type Answer<O extends Op> = IAnswers[O];
export type Reply<T> = { result: T } | { refusal: Refusal };

/** Puts a question to wherever the user's code is: a kernel, or a process beside a file. */
export type Ask = <O extends Op>(question: Question<O>) => Promise<Answer<O>>;

/** A code cell of the notebook. */
export interface ICell {
  /** Its place in the notebook, from 1. */
  number: number;
  source: string;
  hasRun: boolean;
  /** Since it last ran. */
  edited: boolean;
}

export interface ISourceState {
  /** The name of the notebook, or null when none is open. */
  notebook: string | null;
  /** Its place in the file browser, where that is known. */
  path: string | null;
  /** The likeliest training function first. Null until the kernel has answered. */
  functions: Signature[] | null;
  /** A widget cannot see them. */
  cells?: ICell[];
  /** The kernel has been running something else for a while, so requests wait. */
  busy: boolean;
  /** Why there are no functions, with the way out. */
  problem: string | null;
  /** Goes up whenever the code may have changed. */
  revision: number;
}

/** Where the launch form finds code, and who launches it. */
export interface ICodeSource extends Watchable<ISourceState> {
  ask: Ask;
  /** Lets the user pick a file. Null if they decline. */
  browse?: () => Promise<string | null>;
}
