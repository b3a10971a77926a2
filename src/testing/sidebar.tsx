import { act, render } from '@testing-library/react';
import React from 'react';
import { vi } from 'vitest';

import { FarmClient } from '../api/client';
import type { ILiveState } from '../api/live';
import type { Ask, ISourceState, Op, Question } from '../api/source';
import { Store } from '../api/store';
import type { Advice, Inspection, Plan } from '../api/types';
import { DraftModel } from '../components/launch/DraftModel';
import { SidebarLayout } from '../components/shell';
import { Sidebar } from '../components/Sidebar';
import { leaderboard, overview, signature, sweep } from './samples';

class Settable<T extends object> extends Store<T> {
  set(change: Partial<T>): void {
    act(() => this.update(change));
  }
}

export const PLAN: Plan = {
  axes: [],
  configurations: 1,
  seeds: 1,
  trials: 1,
  notes: [],
  estimate: null,
  snippets: {},
};

export const ADVICE: Advice = { metrics: [], direction: null, direction_from: null, doubts: {} };

export function inspection(change: Partial<Inspection> = {}): Inspection {
  const found = { metrics: [], named_configs: [], nearby_configs: [], text: null };
  return {
    source: null,
    signature: signature(),
    form: { grid: {}, options: {} },
    ...found,
    ...change,
  };
}

const answering = (answer: unknown) =>
  vi.fn<(question: Question<Op>) => Promise<unknown>>().mockResolvedValue(answer);

/** Draws the sidebar over models and a client that the test controls. */
export function showSidebar(state: Partial<ILiveState> = {}) {
  const client = new FarmClient(() => Promise.reject(new Error('unexpected request')));
  const live = new Settable<ILiveState>({ overview: overview(), problem: null, ...state });
  const source = new Settable<ISourceState>({
    notebook: 'digits.ipynb',
    path: 'work/digits.ipynb',
    functions: [signature()],
    busy: false,
    problem: null,
    revision: 0,
  });
  const leaders = leaderboard();
  const bridge = {
    functions: answering([signature()]),
    inspect: answering(inspection()),
    advise: answering(ADVICE),
    preview: answering({ files: [], size: 2048, notes: [] }),
    launch: answering(sweep()),
  };
  const calls = {
    plan: vi.spyOn(client, 'plan').mockResolvedValue(PLAN),
    act: vi.spyOn(client, 'act').mockResolvedValue(sweep()),
    detail: vi.spyOn(client, 'detail').mockResolvedValue({ sweep: sweep(), leaders, devices: [] }),
  };
  const shell = {
    openSweep: vi.fn(),
    cloneSweep: vi.fn().mockResolvedValue(undefined),
    listSweeps: vi.fn(),
    retryWithNewCode: vi.fn().mockResolvedValue(undefined),
    insertCode: vi.fn(),
    openDashboard: vi.fn().mockResolvedValue(undefined),
    reload: vi.fn(),
  };
  const ask = ((question: Question<Op>) => bridge[question.op](question)) as Ask;
  const models = {
    client,
    live,
    shell,
    drafts: new DraftModel('test'),
    layout: new SidebarLayout(),
  };
  models.layout.setWatched(true);
  models.layout.greet(false);
  const { get, subscribe } = source;
  render(<Sidebar {...models} source={{ get, subscribe, ask }} version={overview().version} />);
  return { source, ...models, ...bridge, ...calls };
}
