import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

import { FollowUpClient } from '../../components/followUp/client';

export function connectFollowUp(
  name: string,
  settings: ServerConnection.ISettings,
): FollowUpClient {
  const base = URLExt.join(settings.baseUrl, 'gpufarm/api/v1/');
  return new FollowUpClient(name, (path, init) =>
    ServerConnection.makeRequest(base + path, init, settings),
  );
}
