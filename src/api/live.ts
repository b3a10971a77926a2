import type { FarmClient } from './client';
import { ServerStopped, SignedOut, toRefusal } from './refusal';
import { Store } from './store';
import type { Overview } from './types';

export interface ILiveState {
  /** The latest from the server. It stays while there is a problem. */
  overview: Overview | null;
  /** Why `overview` is stale. */
  problem: string | null;
  /** Signing in again would end the problem. */
  signedOut?: boolean;
  /** Starting the Jupyter server again would. */
  stopped?: boolean;
}

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 10_000;

function heard(overview: Overview): ILiveState {
  return { overview, problem: null, signedOut: undefined, stopped: undefined };
}

/** Follows the `live` WebSocket while active, and reconnects when it drops. */
export class LiveModel extends Store<ILiveState> {
  constructor(
    private readonly _open: () => WebSocket,
    private readonly _client: Pick<FarmClient, 'status'>,
  ) {
    super({ overview: null, problem: null });
  }

  setActive(active: boolean): void {
    if (!active) {
      const socket = this._socket;
      this._socket = null;
      clearTimeout(this._retry);
      socket?.close();
    } else if (!this._socket) {
      this._delay = FIRST_RETRY_MS;
      this._connect();
    }
  }

  /** Fetches the overview once, for when there is no socket. */
  async glance(): Promise<void> {
    const change = this._socket ? null : await this._fetch();
    if (change && !this._socket) {
      this.update(change);
    }
  }

  private _fetch(): Promise<Partial<ILiveState>> {
    return this._client.status().then(heard, (error: unknown) => ({
      problem: toRefusal(error).message,
      signedOut: error instanceof SignedOut || undefined,
      stopped: error instanceof ServerStopped || undefined,
    }));
  }

  private _connect(): void {
    const socket = (this._socket = this._open());
    socket.onmessage = (event: MessageEvent<string>) => {
      if (socket === this._socket) {
        this._delay = FIRST_RETRY_MS;
        const message = JSON.parse(event.data) as Overview | { error: string };
        this.update(
          'error' in message
            ? { problem: message.error, signedOut: undefined, stopped: undefined }
            : heard(message),
        );
      }
    };
    socket.onclose = () => {
      if (socket === this._socket) {
        void this._recover(socket);
      }
    };
  }

  /** Asks by HTTP, which says why a socket closed, and works where sockets are blocked. */
  private async _recover(socket: WebSocket): Promise<void> {
    const change = await this._fetch();
    if (socket === this._socket) {
      this._retry = setTimeout(() => this._connect(), this._delay);
      this._delay = Math.min(2 * this._delay, LONGEST_RETRY_MS);
      this.update(change);
    }
  }

  /** The newest socket, open or not. Null while resting. */
  private _socket: WebSocket | null = null;
  private _retry: ReturnType<typeof setTimeout> | undefined;
  private _delay = FIRST_RETRY_MS;
}
