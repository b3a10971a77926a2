import type { Overview, SweepDetail } from '../api/types';

export interface ITraits {
  view: 'sweep' | 'gpus' | 'form';
  overview: Overview | null;
  detail: SweepDetail | null;
  error: string;
  /** Goes up with each message from the kernel, so that silence means something. */
  beat: number;
  /** The id under which the widget manager has this widget. */
  own_id: string;
}

export type ModelEvent = `change:${keyof ITraits}` | 'msg:custom';

/** The part of anywidget's model that is used here. */
export interface IModel {
  get<K extends keyof ITraits>(trait: K): ITraits[K];
  on(event: ModelEvent, listener: (message: unknown) => void): void;
  off(event: ModelEvent, listener: (message: unknown) => void): void;
  send(message: object): void;
  widget_manager?: { get_model(id: string): Promise<unknown> };
}
