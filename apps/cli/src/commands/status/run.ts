import { setTimeout as sleep } from 'node:timers/promises';
import { findCondition, KINDS, type Policy, type PolicySet } from '#api';
import { KubeError } from '#kube';
import { AGENTS_CONDITION } from '#protocol';
import { rolloutDetail } from '#steering';
import { connected, type Connection } from '../../connection.js';
import { ifAllowed } from '../../live-objects.js';
import { parseName, type Subject } from '../../names.js';
import { print } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { Outages } from '../../steering/outages.js';
import { readRollout } from '../../steering/rollouts.js';
import { findStandstill } from '../../steering/standstill.js';
import { describeStatus, type RolloutStatus } from './text.js';

export interface StatusOptions extends SteeringOptions {
  watch?: boolean;
}

const REFRESH_MS = 1000;
const CLEAR_SCREEN = '\u001b[H\u001b[J';

export function run(name: string, options: StatusOptions): Promise<void> {
  const subject = parseName(name);
  return connected(options, async (connection) => {
    if (options.watch) return watch(connection, subject, options);
    const detail = await readStatus(connection, subject);
    await print(options, detail, () => describeStatus(detail));
  });
}

async function readStatus(connection: Connection, subject: Subject): Promise<RolloutStatus> {
  const { client, namespace } = connection;
  const [rollout, root, standstill] = await Promise.all([
    readRollout(connection, subject),
    ifAllowed(client.get<Policy | PolicySet>(KINDS[subject.kind], { namespace, name: subject.name })),
    findStandstill(client),
  ]);
  const agents = findCondition(root?.status?.conditions, AGENTS_CONDITION)?.message;
  return { ...rolloutDetail(rollout, new Date()), agents, standstill };
}

/** A terminal is redrawn, countdowns included. A pipe gets the status again only when it has changed. */
async function watch(connection: Connection, subject: Subject, options: StatusOptions): Promise<void> {
  const redraws = process.stdout.isTTY && options.output === undefined && process.env.TERM !== 'dumb';
  const separator = { text: '\n', json: '', yaml: '---\n' }[options.output ?? 'text'];
  const outages = new Outages();
  let shown: string | undefined;
  for (; process.stdout.writable; await sleep(REFRESH_MS)) {
    const detail = await outages.tolerate(() => readStatus(connection, subject));
    if (detail instanceof KubeError) continue;
    const content = JSON.stringify({ ...detail, now: undefined });
    if (content === shown && !redraws) continue;
    if (shown !== undefined && !redraws) process.stdout.write(separator);
    await print(options, detail, () => (redraws ? CLEAR_SCREEN : '') + describeStatus(detail));
    shown = content;
  }
}
