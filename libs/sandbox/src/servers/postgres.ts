import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { freePort, LOOPBACK } from '../ports.js';
import { Sandbox } from '../sandbox.js';
import type { Service } from '../service.js';
import { resolveTool } from '../tools/resolve.js';

const USER = 'tranche';
const NOBODY = { uid: 65_534, gid: 65_534 };
const IS_ROOT = process.getuid?.() === 0;
/** No other user can read the cache in root's home, and an installation from conda cannot be moved. */
const ROOT_CACHE = '/var/cache/tranche';
const SETTINGS = {
  listen_addresses: LOOPBACK,
  unix_socket_directories: '',
  // Its files last no longer than the sandbox.
  fsync: 'off',
  // A server that is killed would leave POSIX segments behind.
  dynamic_shared_memory_type: 'mmap',
};

export interface Postgres {
  url: string;
  service: Service;
  /** The folder with its data. */
  directory: string;
  /** Runs one of PostgreSQL's own programs, such as `pg_dump`, and gives its output. */
  run(program: string, args: string[]): Promise<string>;
}

export function resolvePostgres(onDownload?: (message: string) => void): Promise<string> {
  const env = IS_ROOT ? { ...process.env, TRANCHE_CACHE_DIR: ROOT_CACHE } : process.env;
  return resolveTool('postgres', { env, onDownload });
}

export async function startPostgres(parent: Sandbox): Promise<Postgres> {
  const bin = dirname(realpathSync(await resolvePostgres()));
  // PostgreSQL does not run as root. So it gets a sandbox of its own, which can belong to another user.
  const sandbox = new Sandbox();
  parent.defer(async () => {
    for (const service of sandbox.services) {
      // Unlike a kill, this ends the server's other processes, each of which is in a group of its own.
      service.signal('SIGQUIT');
      service.signal('SIGCONT');
      await service.exited;
    }
    await sandbox.stop();
  });
  const as = IS_ROOT ? NOBODY : undefined;
  if (as) chownSync(sandbox.directory, as.uid, as.gid);
  const env = { LC_ALL: 'C', TZ: 'GMT' };
  const run = async (program: string, args: string[]): Promise<string> =>
    (await promisify(execFile)(join(bin, program), args, { ...as, cwd: sandbox.directory, env })).stdout;

  const password = randomBytes(16).toString('hex');
  const passwordFile = join(sandbox.directory, 'password');
  const directory = join(sandbox.directory, 'data');
  writeFileSync(passwordFile, password);
  const account = ['--username', USER, '--pwfile', passwordFile, '--auth', 'scram-sha-256'];
  await run('initdb', ['--pgdata', directory, '--encoding', 'UTF8', '--no-sync', ...account]);

  const port = await freePort();
  const url = `postgres://${USER}:${password}@${LOOPBACK}:${port}/postgres`;
  const settings = Object.entries({ ...SETTINGS, port }).map(([name, value]) => `--${name}=${value}`);
  const service = await sandbox.start({
    name: 'postgres',
    command: join(bin, 'postgres'),
    args: ['-D', directory, ...settings],
    env,
    as,
    isReady: () => run('pg_isready', ['--host', LOOPBACK, '--port', String(port)]).then(() => true),
  });
  return { url, service, directory, run };
}
