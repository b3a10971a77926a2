import type {
  ClusterView,
  Counts,
  DeviceView,
  Leaderboard,
  Overview,
  Parameter,
  Rank,
  Signature,
  SweepView,
  Unattended,
} from '../api/types';

/** A function that makes the sample, with some fields changed. */
function sample<T>(base: T): (change?: Partial<T>) => T {
  return change => ({ ...base, ...change });
}

export const counts = sample<Counts>({
  queued: 5,
  running: 4,
  done: 3,
  failed: 0,
  cancelled: 0,
  stopped: 0,
  total: 12,
});

export const sweep = sample<SweepView>({
  name: 'digits',
  state: 'running',
  code: 'train',
  profile: 't4',
  kind: 'gpu',
  path: '/home/ada/gpufarm/digits',
  created: 0,
  counts: counts(),
  metric: 'accuracy',
  goal: 'maximize',
  usage: { held_hours: 1.5, used_hours: 1.25, cost: 0.53 },
  seconds_left: 250,
  trial_seconds: 100,
  reason: null,
  notes: [],
  failures: [],
  saved_hours: null,
  budget: null,
  search: null,
  unattended: null,
  description: null,
  rank_by: 'last',
  average_over: [],
  revisions: 1,
  size: null,
  stored_size: null,
  is_call: false,
});

export const SAFE: Unattended = {
  safe: true,
  headline: 'Safe to leave',
  detail: 'All 36 queued trials run even if your server stops.',
};

export const UNSAFE: Unattended = {
  safe: false,
  headline: 'Needs your server',
  detail:
    'The 12 queued trials would wait, since a TPE search needs the server. Running trials finish.',
};

export const rank = sample<Rank>({
  config: 0,
  params: { lr: 0.01 },
  label: 'lr=0.01',
  mean: 0.9312,
  std: 0.004,
  ci_low: 0.9213,
  ci_high: 0.9411,
  n: 3,
  seeds: 3,
  whole: true,
  tied: null,
  p_value: null,
  stopped: null,
  configs: [],
  repeats: null,
  revisions: [],
  sweep: null,
});

export const leaderboard = sample<Leaderboard>({
  metric: 'accuracy',
  ranks: [rank()],
  tied: 0,
  verdict: null,
  spread: [],
  spread_note: null,
  goal: 'maximize',
  best: 0,
  average_over: [],
  at_best_epoch: false,
  remarks: [],
  headline: null,
  guess: null,
});

export const device = sample<DeviceView>({
  id: 'GPU-0',
  kind: 'gpu',
  label: 'GPU 0',
  model: 'Tesla T4',
  host: 'node-a',
  cluster: 'c1',
  lost: false,
  utilization: 87,
  memory_used: 3 * 2 ** 30,
  memory_total: 16 * 2 ** 30,
  power: 61.7,
  power_limit: 70,
  temperature: 54,
  idle_seconds: null,
  taken_by: null,
  set_aside: false,
  shared: false,
  history: [10, 50, 87],
  trials: [{ sweep: 'digits', trial: 'a1', label: 'lr=0.01', seed: 2, progress: 'step 4' }],
});

export const cluster = sample<ClusterView>({
  id: 'c1',
  profile: 't4',
  backend: 'gateway',
  backend_title: 'Dask Gateway',
  single_host: false,
  kind: 'gpu',
  state: 'running',
  workers_ready: 1,
  workers_requested: 4,
  price_per_gpu_hour: 0.35,
  reserved: 0,
  idle_limit: null,
  stops_in: null,
  dashboard: null,
  connect: null,
  reason: null,
});

export const overview = sample<Overview>({
  version: '0.1.0',
  notice: null,
  profiles: [
    {
      name: 't4',
      backend: 'gateway',
      single_host: false,
      kind: 'gpu',
      description: 'Dask Gateway, up to 8 GPUs',
      max_gpus: 8,
      price_per_gpu_hour: 0.35,
    },
  ],
  sweeps: [sweep()],
  clusters: [cluster()],
  devices: [device()],
});

const parameter = sample<Parameter>({
  name: 'lr',
  required: false,
  default: null,
  type: null,
  choices: null,
  help: null,
});

export const signature = sample<Signature>({
  name: 'train',
  parameters: [
    parameter({ name: 'lr', default: '0.001' }),
    parameter({ name: 'width', default: '64' }),
    parameter({ name: 'seed', default: '0' }),
  ],
  takes_any: false,
  defined_in: '/home/ada/digits.ipynb',
});
