import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { loadKubeConfig } from './kubeconfig.js';

const folder = mkdtempSync(join(tmpdir(), 'tranche-kubeconfig-'));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const config = (name) => `
current-context: ${name}
contexts: [{name: ${name}, context: {cluster: shared, user: ${name}, namespace: ns-${name}}}]
clusters: [{name: shared, cluster: {server: "https://${name}.test", certificate-authority: ca.crt}}]
users: [{name: ${name}, user: {token: secret}}]
`;

it('merges the files of KUBECONFIG as kubectl does', () => {
  const files = [join(folder, 'absent'), save('a', config('a')), save('empty', ''), save('b', config('b'))];
  const env = { KUBECONFIG: files.join(delimiter) };
  expect(loadKubeConfig({ env }).namespace).toBe('ns-a');
  expect(loadKubeConfig({ env, context: 'b' })).toMatchObject({
    namespace: 'ns-b',
    cluster: { server: 'https://a.test', caFile: join(folder, 'ca.crt') },
  });
});

it('reads a file saved on Windows', () => {
  const kubeconfig = save('windows', `\ufeff${config('a').trim().replaceAll('\n', '\r\n')}`);
  expect(loadKubeConfig({ kubeconfig }).user.token).toBe('secret');
});

it.each([
  ['an empty file', '', /has no current-context/],
  ['an unknown context', config('a').replace('context: a', 'context: z'), /no context "z"; it has: a$/],
  ['a server that is no URL', config('a').replace('https://', ''), /must be a URL/],
  ['bad YAML, without quoting it', 'users:\n  token: secret: x', /broken: line 2 is not valid YAML$/],
])('explains %s', (_, text, message) => {
  expect(() => loadKubeConfig({ kubeconfig: save('broken', text) })).toThrow(message);
});

it('says where it looked when there is none', () => {
  expect(() => loadKubeConfig({ env: { HOME: folder } })).toThrow(/\.kube.config: pass --kubeconfig/);
});

it("takes the environment's proxy after a proxy-url, and never for a pod's own API server", () => {
  const env = { HTTPS_PROXY: 'http://shared:3128', HOME: folder, KUBERNETES_SERVICE_HOST: '10.96.0.1' };
  const proxyOf = (source) => loadKubeConfig({ env, ...source }).cluster.proxyUrl;
  const own = config('a').replace('server:', 'proxy-url: "http://own:3128", server:');
  expect(proxyOf({ kubeconfig: save('plain', config('a')) })).toBe('http://shared:3128');
  expect(proxyOf({ kubeconfig: save('own', own) })).toBe('http://own:3128');
  save('token', 'secret');
  expect(proxyOf({ serviceAccountFolder: folder })).toBeUndefined();
});
