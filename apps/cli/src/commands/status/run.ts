import { setTimeout as sleep } from 'node:timers/promises';
import { KubeError } from '#kube';
import { rolloutDetail } from '#steering';
import { connected, type Connection } from '../../connection.js';
import { parseName, type Subject } from '../../names.js';
import { print } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { Outages } from '../../steering/outages.js';
import { readRollout } from '../../steering/rollouts.js';
import { describeStatus } from './text.js';

export interface StatusOptions extends SteeringOptions {
  watch?: boolean;
}

const REFRESH_MS = 1000;
const CLEAR_SCREEN = '\u001b[H\u001b[J';

export function run(name: string, options: StatusOptions): Promise<void> {
  const subject = parseName(name);
  return connected(options, async (connection) => {
    if (options.watch) return watch(connection, subject, options);
    const detail = rolloutDetail(await readRollout(connection, subject), new Date());
    await print(options, detail, () => describeStatus(detail));
  });
}

/** A terminal is redrawn, countdowns included. A pipe gets the status again only when it has changed. */
async function watch(connection: Connection, subject: Subject, options: StatusOptions): Promise<void> {
  const redraws = process.stdout.isTTY && options.output === undefined && process.env.TERM !== 'dumb';
  const separator = { text: '\n', json: '', yaml: '---\n' }[options.output ?? 'text'];
  const outages = new Outages();
  let shown: string | undefined;
  for (; process.stdout.writable; await sleep(REFRESH_MS)) {
    const rollout = await outages.tolerate(() => readRollout(connection, subject));
    if (rollout instanceof KubeError) continue;
    const detail = rolloutDetail(rollout, new Date());
    const content = JSON.stringify({ ...detail, now: undefined });
    if (content === shown && !redraws) continue;
    if (shown !== undefined && !redraws) process.stdout.write(separator);
    await print(options, detail, () => (redraws ? CLEAR_SCREEN : '') + describeStatus(detail));
    shown = content;
  }
}
