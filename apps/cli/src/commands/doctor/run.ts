import { isNotServed, KubeError } from '#kube';
import type { Tone } from '../../colour.js';
import { connected } from '../../connection.js';
import { EXIT_FAILED } from '../../errors.js';
import { print } from '../../output.js';
import { table, type Cell } from '../../table.js';
import { checkAgentRights } from './agent-rights.js';
import { checkAgents } from './agents.js';
import { checkCrds } from './crds.js';
import { checkDatabase } from './database.js';
import { examine, type Check, type DoctorFlags, type Examination, type Finding } from './examination.js';
import { checkGateways } from './gateways.js';
import { checkAdmission, checkHubRights } from './hub-rights.js';
import { checkClocks, checkHeartbeats } from './leases.js';
import { checkHub, checkRedis } from './services.js';

const CHECKS: Record<string, Check> = {
  crds: checkCrds,
  hub: checkHub,
  'hub-rbac': checkHubRights,
  admission: checkAdmission,
  redis: checkRedis,
  database: checkDatabase,
  gateways: checkGateways,
  'agent-rbac': checkAgentRights,
  heartbeats: checkHeartbeats,
  agents: checkAgents,
  clocks: checkClocks,
};

const TONES: Record<Finding['status'], Tone> = {
  ok: 'good',
  skipped: 'faint',
  warning: 'warning',
  problem: 'bad',
};

export async function run(flags: DoctorFlags): Promise<void> {
  const findings = await connected(flags, async (connection) => {
    const examination = await examine(connection, flags);
    const results = Object.entries(CHECKS).map(async ([check, perform]) =>
      (await attempt(perform, examination)).map((finding) => ({ check, ...finding })),
    );
    return (await Promise.all(results)).flat();
  });
  const healthy = findings.every(({ status }) => status !== 'problem');
  await print(flags, { healthy, findings }, () => table([], findings.flatMap(rowsOf)));
  if (!healthy) process.exitCode = EXIT_FAILED;
}

/** A check that cannot look must not hide what the others find. */
async function attempt(check: Check, examination: Examination): Promise<Finding[]> {
  try {
    return await check(examination);
  } catch (error) {
    if (isNotServed(error)) return [{ status: 'skipped', message: (error as Error).message }];
    if (!(error instanceof KubeError) || error.status !== 403) throw error;
    return [{ status: 'skipped', message: error.message, remedy: "Run this as the hub's administrator." }];
  }
}

function rowsOf({ check, status, message, remedy }: Finding & { check: string }): Cell[][] {
  const finding = [{ text: status, tone: TONES[status] }, check, message];
  return remedy ? [finding, ['', '', `-> ${remedy}`]] : [finding];
}
