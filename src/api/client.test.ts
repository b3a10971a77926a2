import { expect, test, vi } from 'vitest';

import { FarmClient } from './client';
import type { Transport } from './transport';

const answering = (status: number, body: string) =>
  new FarmClient(() => Promise.resolve(new Response(body, { status })));

test('an action posts an empty object to the escaped name', async () => {
  const transport = vi.fn<Transport>().mockResolvedValue(Response.json({ state: 'paused' }));
  expect(await new FarmClient(transport).act('a/b?', 'pause')).toEqual({ state: 'paused' });
  expect(transport.mock.calls).toMatchObject([
    ['sweeps/a%2Fb%3F/pause', { method: 'POST', body: '{}' }],
  ]);
});

test('a refusal keeps its message and its field', async () => {
  const refusal = { message: 'No such profile.', field: 'profile' };
  await expect(answering(400, JSON.stringify(refusal)).status()).rejects.toMatchObject(refusal);
});

test.each([
  [403, '{"message": "Forbidden"}', 'signed out'],
  [404, '<html>', 'server extension enable jupyter_gpufarm'],
  [424, '{"message": "no longer running"}', 'server has stopped'],
  [502, 'Bad gateway', 'cannot be reached'],
  [500, '', 'error 500'],
  [200, '<html>a login page</html>', 'is not that of the Jupyter server'],
])('HTTP %i from something else than the farm is explained', async (status, body, words) => {
  await expect(answering(status, body).status()).rejects.toThrow(words);
});

test('a network failure says that the server does not answer', async () => {
  const client = new FarmClient(() => Promise.reject(new TypeError('Failed to fetch')));
  await expect(client.status()).rejects.toThrow('does not answer');
});
