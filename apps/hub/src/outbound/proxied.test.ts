import { once } from 'node:events';
import https from 'node:https';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { Sandbox } from '../../../../libs/sandbox/src/sandbox.js';
import { selfSigned } from '../../../../test/support/certificates.js';
import { SQUID } from '../../../../test/support/programs.js';
import { BEHIND_PROXY, startSquid } from '../../../../test/support/squid.js';
import { AllowList } from './allow-list.js';
import { OutboundClient } from './outbound-client.js';

describe.skipIf(!SQUID)('the outbound client behind a proxy', () => {
  const handle = vi.fn((request, response) => request.pipe(response));
  let sandbox, squid, port, ca;

  beforeAll(async () => {
    sandbox = new Sandbox();
    squid = await startSquid(sandbox);
    const tls = selfSigned(sandbox.directory, 'receiver', `DNS:${BEHIND_PROXY}`);
    const server = https.createServer(tls, handle);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    sandbox.defer(() => server.close().closeAllConnections());
    [port, ca] = [server.address().port, tls.cert];
  });
  afterAll(() => sandbox.stop());

  /** @param address What every name resolves to at the hub. By default none does, as in a closed network. */
  function post(allowed, { address = undefined, env = {}, credentials = { ca } } = {}) {
    handle.mockClear();
    const resolve = async () => {
      if (!address) throw Object.assign(new Error('no such name'), { code: 'ENOTFOUND' });
      return [{ address, family: 4 }];
    };
    const client = new OutboundClient(new AllowList([allowed]), {
      resolve,
      env: { HTTPS_PROXY: squid.url, ...env },
    });
    const call = {
      url: `https://${BEHIND_PROXY}:${port}/hook?a=1`,
      method: 'POST',
      body: 'hello',
      credentials,
    };
    return client.send({ ...call, readBody: true }, new AbortController().signal);
  }

  it("calls an allowed name that only the proxy resolves, and keeps the proxy's password from it", async () => {
    expect(await post(BEHIND_PROXY)).toEqual({ status: 200, body: 'hello' });
    const [{ url, headers }] = handle.mock.calls[0];
    expect([url, headers.host, headers['proxy-authorization']]).toEqual([
      '/hook?a=1',
      `${BEHIND_PROXY}:${port}`,
      undefined,
    ]);
  });

  it.each([
    ['a host that is not allowed', 'other.invalid', {}, 'is not allowed'],
    [
      'a wildcard that leads back to the hub',
      '*.invalid',
      { address: '127.0.0.1' },
      'resolves to a loopback',
    ],
    ['a wildcard whose address it cannot check', '*.invalid', {}, 'name it in full in --allow-host'],
    ['a server that cannot prove the name', BEHIND_PROXY, { credentials: {} }, 'SELF_SIGNED_CERT'],
    ['by the proxy what NO_PROXY lists', BEHIND_PROXY, { env: { NO_PROXY: '.invalid' } }, /\d: ENOTFOUND$/],
  ])('does not call %s', async (_, allowed, options, error) => {
    await expect(post(allowed, options)).rejects.toThrow(error);
    expect(handle).not.toHaveBeenCalled();
  });

  it('asks for the very address that it checked under a wildcard, so the proxy resolves nothing', async () => {
    // The test's proxy refuses every address, so nothing is sent to this one.
    await expect(post('*.invalid', { address: '192.0.2.1' })).rejects.toThrow('the proxy answered 403');
    await expect.poll(squid.requests).toContain(`CONNECT 192.0.2.1:${port} 403`);
  });
});
