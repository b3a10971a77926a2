import type { Answer, Op, Question } from './source';
import { jsonOf, send, type Transport } from './transport';
import type {
  Advice,
  AdviceRequest,
  Checkup,
  ClusterOption,
  ClusterRequest,
  ClusterView,
  Draft,
  Overview,
  Plan,
  PlanRequest,
  Reservation,
  SweepDetail,
  SweepView,
} from './types';

export type SweepAction = 'pause' | 'resume' | 'cancel' | 'retry';

/** For what ships files or waits for a gateway. The server gives up sooner, and says why. */
const LONG_TIMEOUT_MS = 660_000;

/** The REST API. Every failure is a `Refused` whose message can be shown as it is. */
export class FarmClient {
  constructor(private readonly _transport: Transport) {}

  status(): Promise<Overview> {
    return this._request('status');
  }

  plan(request: PlanRequest): Promise<Plan> {
    return this._request('plan', request);
  }

  advice(request: AdviceRequest): Promise<Advice> {
    return this._request('advice', request);
  }

  detail(name: string): Promise<SweepDetail> {
    return this._request(`sweeps/${encodeURIComponent(name)}`);
  }

  act(name: string, action: SweepAction, body = {}): Promise<SweepView> {
    return this._request(`sweeps/${encodeURIComponent(name)}/${action}`, body);
  }

  sweeps(): Promise<SweepView[]> {
    return this._request('sweeps');
  }

  draft(name: string): Promise<Draft> {
    return this._request(`sweeps/${encodeURIComponent(name)}/draft`);
  }

  askFile<O extends Op>(question: Question<O>): Promise<Answer<O>> {
    return this._request('files', question, { signal: AbortSignal.timeout(LONG_TIMEOUT_MS) });
  }

  clusterOptions(profile: string): Promise<ClusterOption[]> {
    return this._request(`options?profile=${encodeURIComponent(profile)}`);
  }

  startCluster(request: ClusterRequest): Promise<ClusterView> {
    return this._request('clusters', request, { signal: AbortSignal.timeout(LONG_TIMEOUT_MS) });
  }

  resizeCluster(id: string, reservation: Reservation): Promise<ClusterView> {
    return this._request(`clusters/${encodeURIComponent(id)}/resize`, reservation);
  }

  stopCluster(id: string): Promise<unknown> {
    return this._request(`clusters/${encodeURIComponent(id)}`, undefined, { method: 'DELETE' });
  }

  /** With a profile, it also runs a trial there. */
  startCheckup(profile: string | null): Promise<Checkup> {
    return this._request('checkups', { profile, trial: profile !== null });
  }

  checkup(id: string): Promise<Checkup> {
    return this._request(`checkups/${id}`);
  }

  stopCheckup(id: string): Promise<Checkup> {
    return this._request(`checkups/${id}`, undefined, { method: 'DELETE' });
  }

  private async _request<T>(path: string, body?: object, init?: RequestInit): Promise<T> {
    const post = body && { method: 'POST', body: JSON.stringify(body) };
    return jsonOf(await send(this._transport, path, { ...post, ...init }));
  }
}
