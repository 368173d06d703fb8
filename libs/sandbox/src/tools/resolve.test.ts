import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { Sandbox } from '../sandbox.js';
import { ARCHITECTURE } from './catalog.js';
import { envtestFolder } from './envtest.js';
import { resolveTool, resolveTools } from './resolve.js';

let sandbox, server, served, env;

function folderWith(programs: Record<string, string>, folder = sandbox.newDirectory('bin')) {
  mkdirSync(folder, { recursive: true });
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(folder, name), `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
  }
  return folder;
}

function publishRelease({ hash }: { hash?: string } = {}) {
  const root = sandbox.newDirectory('release');
  folderWith({ etcd: 'echo released', 'kube-apiserver': '' }, join(root, 'controller-tools/envtest'));
  const archive = execFileSync('tar', ['-czf', '-', '-C', root, 'controller-tools']);
  const file = `${basename(envtestFolder(''))}.tar.gz`;
  const entry = {
    hash: hash ?? createHash('sha512').update(archive).digest('hex'),
    selfLink: new URL(file, env.TRANCHE_ENVTEST_INDEX).href,
  };
  served.set(`/${file}`, archive);
  served.set('/index.yaml', stringify({ releases: { [file.split('-')[1]]: { [file]: entry } } }));
}

beforeEach(async () => {
  sandbox = new Sandbox();
  served = new Map();
  server = createServer(({ url }, response) =>
    response.writeHead(served.has(url) ? 200 : 404).end(served.get(url)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  env = {
    PATH: '',
    TRANCHE_CACHE_DIR: join(sandbox.directory, 'cache'),
    TRANCHE_ENVTEST_INDEX: `http://127.0.0.1:${server.address().port}/index.yaml`,
    TRANCHE_KUBERNETES_RELEASES: `http://127.0.0.1:${server.address().port}/release`,
  };
});

afterEach(async () => {
  server.close();
  await sandbox.stop();
});

it('prefers KUBEBUILDER_ASSETS to PATH, and fetches nothing that it can find', async () => {
  env.KUBEBUILDER_ASSETS = folderWith({ etcd: '' });
  env.PATH = folderWith({ etcd: '', 'redis-server': '' });
  expect(await resolveTools(['etcd', 'redis'], { env })).toEqual({
    etcd: join(env.KUBEBUILDER_ASSETS, 'etcd'),
    redis: join(env.PATH, 'redis-server'),
  });
  expect(existsSync(env.TRANCHE_CACHE_DIR)).toBe(false);
});

describe('conda-forge', () => {
  const INSTALL = 'echo "$@" >> "$0.calls"; mkdir -p "$5/bin"; cp "$0" "$5/bin/etcd"';

  it.each(['micromamba', 'mamba', 'conda'])('installs through %s, once', async (installer) => {
    env.PATH = folderWith({ [installer]: INSTALL });
    const { etcd } = await resolveTools(['etcd'], { env });
    expect(etcd).toContain(env.TRANCHE_CACHE_DIR);
    expect(await resolveTools(['etcd'], { env })).toEqual({ etcd });
    expect(readFileSync(join(env.PATH, `${installer}.calls`), 'utf8')).toMatch(
      /^create .* --override-channels -c conda-forge etcd\n$/,
    );
  });

  it('lets two installs race', async () => {
    env.PATH = folderWith({ micromamba: INSTALL });
    const [first, second] = await Promise.all([1, 2].map(() => resolveTools(['etcd'], { env })));
    expect(first).toEqual(second);
    expect(readdirSync(join(env.TRANCHE_CACHE_DIR, 'conda'))).toHaveLength(2);
  });

  it('drops a failed install and turns to the release archive', async () => {
    env.PATH = folderWith({ micromamba: `${INSTALL}; exit 1` });
    publishRelease();
    expect((await resolveTools(['etcd'], { env })).etcd).toContain('envtest');
    expect(readdirSync(join(env.TRANCHE_CACHE_DIR, 'conda'))).toEqual([]);
  });
});

describe('the release archive', () => {
  it('is unpacked into the cache, and then needed no more', async () => {
    publishRelease();
    const tools = await resolveTools(['etcd', 'kube-apiserver'], { env });
    expect(execFileSync(tools.etcd, { encoding: 'utf8' })).toBe('released\n');
    served.clear();
    expect(await resolveTools(['etcd', 'kube-apiserver'], { env })).toEqual(tools);
  });

  it('is refused if its checksum is wrong', async () => {
    publishRelease({ hash: 'ab'.repeat(64) });
    await expect(resolveTools(['etcd'], { env })).rejects.toThrow('does not have the checksum');
    expect(existsSync(env.TRANCHE_CACHE_DIR)).toBe(false);
  });
});

describe.runIf(process.platform === 'linux')("the Kubernetes project's controller manager", () => {
  const PROGRAM = '#!/bin/sh\necho released\n';
  const publish = (checksum) => {
    const path = `/release/v1.34.1/bin/linux/${ARCHITECTURE}/kube-controller-manager`;
    served.set(path, PROGRAM).set(`${path}.sha256`, checksum);
  };

  it('is downloaded into the cache, and then needed no more', async () => {
    publish(createHash('sha256').update(PROGRAM).digest('hex'));
    const path = await resolveTool('kube-controller-manager', { env });
    expect(execFileSync(path, { encoding: 'utf8' })).toBe('released\n');
    served.clear();
    expect(await resolveTool('kube-controller-manager', { env })).toBe(path);
  });

  it('is refused if its checksum is wrong', async () => {
    publish('ab'.repeat(32));
    await expect(resolveTool('kube-controller-manager', { env })).rejects.toThrow(
      'does not have the checksum',
    );
    expect(existsSync(env.TRANCHE_CACHE_DIR)).toBe(false);
  });
});

it('says in one line what to install when all fails', async () => {
  await expect(resolveTools(['etcd', 'kube-apiserver'], { env })).rejects.toThrow(
    /^cannot find etcd and kube-apiserver: put them on PATH .* or install micromamba.*HTTP 404\)$/,
  );
});
