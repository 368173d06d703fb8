import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, LOOPBACK } from '../ports.js';
import type { Sandbox } from '../sandbox.js';
import type { Service } from '../service.js';
import { resolveTool } from '../tools/resolve.js';
import { answersPing } from './probes.js';

export interface Redis {
  url: string;
  port: number;
  /** It saves nothing, so `service.restart()` brings it back empty. */
  service: Service;
}

/** @param flags More flags, such as `--replicaof`. */
export function startRedis(sandbox: Sandbox, flags: string[] = []): Promise<Redis> {
  return start(sandbox, 'redis', ['--save', '', '--appendonly', 'no', ...flags]);
}

/** @param configuration The lines of its configuration file. */
export function startSentinel(sandbox: Sandbox, configuration: string[]): Promise<Redis> {
  const file = join(sandbox.newDirectory('sentinel'), 'sentinel.conf');
  writeFileSync(file, `${configuration.join('\n')}\n`);
  return start(sandbox, 'sentinel', [file, '--sentinel']);
}

async function start(sandbox: Sandbox, name: string, args: string[]): Promise<Redis> {
  const port = await freePort();
  const service = await sandbox.start({
    name,
    command: await resolveTool('redis'),
    // A replica writes what it receives to a file, which no other server may load.
    args: [...args, '--bind', LOOPBACK, '--port', String(port), '--dir', sandbox.newDirectory(name)],
    isReady: () => answersPing(port),
  });
  return { url: `redis://${LOOPBACK}:${port}`, port, service };
}
