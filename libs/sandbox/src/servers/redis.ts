import { freePort, LOOPBACK } from '../ports.js';
import type { Sandbox } from '../sandbox.js';
import type { Service } from '../service.js';
import { resolveTool } from '../tools/resolve.js';
import { answersPing } from './probes.js';

export interface Redis {
  url: string;
  /** It saves nothing, so `service.restart()` brings it back empty. */
  service: Service;
}

export async function startRedis(sandbox: Sandbox): Promise<Redis> {
  const command = await resolveTool('redis');
  const port = await freePort();
  const service = await sandbox.start({
    name: 'redis',
    command,
    args: ['--bind', LOOPBACK, '--port', String(port), '--save', '', '--appendonly', 'no'],
    isReady: () => answersPing(port),
  });
  return { url: `redis://${LOOPBACK}:${port}`, service };
}
