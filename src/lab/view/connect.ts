import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

import { SweepClient } from '../../api/sweepClient';
import type { Transport } from '../../api/transport';

const API = 'gpufarm/api/v1/';

export function transportOf(settings: ServerConnection.ISettings): Transport {
  const base = URLExt.join(settings.baseUrl, API);
  return (path, init) => ServerConnection.makeRequest(base + path, init, settings);
}

export function connectSweep(name: string, settings: ServerConnection.ISettings): SweepClient {
  const base = URLExt.join(settings.baseUrl, API);
  // A link cannot send headers, so it carries what the file browser's downloads carry.
  const link = (path: string) => {
    const xsrf = /\b_xsrf=([^;]*)/.exec(document.cookie)?.[1];
    return base + path + (xsrf ? `?${new URLSearchParams({ _xsrf: xsrf })}` : '');
  };
  return new SweepClient(name, transportOf(settings), link);
}
