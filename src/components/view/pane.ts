import { useDeferredValue, useEffect, useState, useSyncExternalStore } from 'react';

import type { IResumption } from '../../api/resumption';
import type { IRankChange, SweepClient } from '../../api/sweepClient';
import { Fetcher, type IFetched } from '../../api/sweepFetcher';
import type { Matrix, SweepView } from '../../api/types';
import type { IFollowUp } from '../followUp/actions';
import type { IPlace } from './place';

/** What the host does to the sweep. It asks what it must, and shows a refusal. */
export interface IViewActions extends IFollowUp {
  addSeeds: () => void;
  addSamples: () => void;
  resume: (change: IResumption) => void;
  rank: (change: IRankChange) => void;
}

/** What each pane, and the open trial, is given. */
export interface IPaneProps {
  client: SweepClient;
  sweep: SweepView;
  matrix: Matrix;
  place: IPlace;
  go: (change: Partial<IPlace>) => void;
  /** As in `ISweepState`, but null while this pane is hidden or the server is away. */
  revision: number | null;
  beat: number | null;
  actions: IViewActions;
}

/** The answer of `load`, fetched again when `version` grows. If either is null, it is not. */
export function useFetched<T>(
  load: (() => Promise<T>) | null,
  version: number | null,
  live = false,
): IFetched<T> {
  const [fetcher] = useState(() => new Fetcher<T>());
  useEffect(() => {
    fetcher.want(load && version !== null ? { load, version, live } : null);
    return () => fetcher.want(null);
  }, [fetcher, load, version, live]);
  // Deferred, so that React draws a large answer in slices, between which the page can respond.
  return useDeferredValue(useSyncExternalStore(fetcher.subscribe, fetcher.get));
}
