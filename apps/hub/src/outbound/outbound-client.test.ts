import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { selfSigned } from '../../../../test/support/certificates.js';
import { AllowList } from './allow-list.js';
import { credentialsIn } from './credentials.js';
import { OutboundClient } from './outbound-client.js';

async function serve(handler = (_request, response) => response.end('hello'), tls?) {
  const handle = vi.fn(handler);
  const server = tls ? https.createServer(tls, handle) : http.createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { handle, port, url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}` };
}

/** Every name leads to this machine, so not even a broken guard could send a test elsewhere. */
function client(allowed, settings = {}) {
  const resolve = vi.fn(async () => [{ address: '127.0.0.1', family: 4 }]);
  const outbound = new OutboundClient(new AllowList(allowed), { resolve, env: {}, ...settings });
  const get = (url, call = {}, signal = new AbortController().signal) =>
    outbound.send({ url, method: 'GET', readBody: true, ...call }, signal);
  return { get, resolve };
}

describe('the outbound client', () => {
  it('connects to the very address that it checked', async () => {
    const { port, handle } = await serve();
    const { get, resolve } = client(['hooks.invalid']);
    expect(await get(`http://hooks.invalid:${port}`)).toEqual({ status: 200, body: 'hello' });
    expect(resolve.mock.calls).toEqual([['hooks.invalid']]);
    expect(handle.mock.calls[0][0].headers.host).toBe(`hooks.invalid:${port}`);
  });

  it('neither resolves nor calls a host that is not allowed', async () => {
    const { port, url, handle } = await serve();
    const { get, resolve } = client(['hooks.invalid']);
    await expect(get(`http://other.invalid:${port}`)).rejects.toThrow('is not allowed');
    await expect(get(url)).rejects.toThrow('is not allowed');
    expect([resolve.mock.calls, handle.mock.calls]).toEqual([[], []]);
  });

  it('refuses a name under a wildcard that leads back to the hub', async () => {
    const { port, handle } = await serve();
    await expect(client(['*.invalid']).get(`http://a.invalid:${port}`)).rejects.toThrow(
      'resolves to a loopback',
    );
    expect(handle).not.toHaveBeenCalled();
  });

  it('follows no redirect', async () => {
    const other = await serve();
    const { url } = await serve((_request, response) =>
      response.writeHead(307, { location: other.url }).end(),
    );
    expect((await client(['127.0.0.1']).get(url)).status).toBe(307);
    expect(other.handle).not.toHaveBeenCalled();
  });

  it.each([
    ['never answers', () => undefined],
    ['never ends its answer', (_request, response) => response.write('{')],
  ])('gives up on a server that %s', async (_name, handler) => {
    const { url } = await serve(handler);
    await expect(client(['127.0.0.1'], { timeoutMs: 200 }).get(url)).rejects.toThrow(
      'did not answer within 0.2s',
    );
  });

  it('bounds a reply that it reads, and does not wait for one that it has no use for', async () => {
    const { url } = await serve((_request, response) => response.write('x'.repeat(2049)));
    const { get } = client(['127.0.0.1'], { maxReplyBytes: 2048 });
    await expect(get(url)).rejects.toThrow('the reply is over 2 KiB');
    expect(await get(url, { readBody: false })).toEqual({ status: 200, body: '' });
  });

  it("rejects with the caller's reason when it is stopped", async () => {
    const stopping = new AbortController();
    const { url } = await serve(() => stopping.abort(new Error('stopping')));
    await expect(client(['127.0.0.1']).get(url, {}, stopping.signal)).rejects.toThrow(/^stopping$/);
  });

  it('names nothing of a secret URL in an error', async () => {
    const { url } = await serve((request) => request.socket.destroy());
    const get = (secret) => client(['127.0.0.1']).get(secret, { urlIsSecret: true });
    await expect(get(`${url}/hush`)).rejects.toThrow(
      /^cannot call the host in the Secret's url: ECONNRESET$/,
    );
    await expect(get('hush')).rejects.toThrow(/^the url is not a valid http or https URL$/);
    await expect(get(url.replace('//', '//me:hush@'))).rejects.toThrow(
      /^the url holds credentials; [a-zA-Z ]+$/,
    );
  });

  it('trusts a private CA only when given it', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'outbound-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const { cert, key } = selfSigned(folder, 'receiver');
    const { url } = await serve(undefined, { cert, key });
    const { get } = client(['127.0.0.1']);
    await expect(get(url)).rejects.toThrow('DEPTH_ZERO_SELF_SIGNED_CERT');
    expect((await get(url, { credentials: { ca: cert } })).status).toBe(200);
  });
});

describe('credentials', () => {
  const read = (values) => {
    const data = Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')]);
    return credentialsIn({ metadata: { name: 'mine' }, data: Object.fromEntries(data) });
  };

  it('read the same from a file as an editor saves it', () => {
    expect(read({ token: '\uFEFFabc\r\n' }).authorization).toBe('Bearer abc');
    expect(read({ username: 'me\n', password: 'a b\n' }).authorization).toBe(`Basic ${btoa('me:a b')}`);
  });

  it('refuse what cannot be sent, without quoting it', () => {
    expect(() => read({ token: 'a\r\nx-hush: 1' })).toThrow(
      /^the token in Secret mine must be one word[^:]*$/,
    );
    expect(() => read({ tokn: 'a' })).toThrow('Secret mine has none of the keys token, ');
  });
});
