import {
  CLUSTER_CONDITIONS,
  CLUSTER_LEASE_NAME,
  DEFAULT_LEASE_DURATION_SECONDS,
  findCondition,
  KINDS,
  SILENT_PERIODS,
  type Lease,
} from '#api';
import type { KubeClient } from '#kube';
import { listOf, plural } from '#planner/words';
import { usesGateway } from '#protocol/gateway';
import { ifAllowed } from '../../live-objects.js';
import { orElse, skippingGateways, type Examination, type Finding } from './examination.js';

/** Well above what whole seconds and a slow request add. */
export const TOLERATED_SKEW_MS = 30_000;

/** One renewal, by the API server's clock and by its writer's. */
interface Renewal {
  storedAtMs: number;
  claimedAtMs: number;
}

export async function checkHeartbeats({ client, clusters, nowMs }: Examination): Promise<Finding[]> {
  const [accepted, renewals] = await Promise.all([clusters(), renewalsOf(client, CLUSTER_LEASE_NAME)]);
  const unheard: string[] = [];
  const silent: string[] = [];
  const notDialling: string[] = [];
  for (const cluster of accepted) {
    const { metadata, spec, status } = cluster;
    // It has no Lease, so the hub's verdict is all there is to go by.
    if (usesGateway(cluster)) {
      const available = findCondition(status?.conditions, CLUSTER_CONDITIONS.available);
      if (!findCondition(status?.conditions, CLUSTER_CONDITIONS.joined)) unheard.push(metadata.name);
      else if (available?.status === 'Unknown')
        notDialling.push(`${metadata.name} (found at ${available.lastTransitionTime})`);
      continue;
    }
    const renewal = renewals.get(metadata.name);
    const periodMs = (spec?.leaseDurationSeconds || DEFAULT_LEASE_DURATION_SECONDS) * 1000;
    if (!renewal) unheard.push(metadata.name);
    else if (nowMs() - renewal.storedAtMs > SILENT_PERIODS * periodMs) {
      silent.push(`${metadata.name} (since ${new Date(renewal.storedAtMs).toISOString()})`);
    }
  }
  const readLog = 'read its log there: kubectl -n tranche-agent logs deployment/tranche-agent';
  return orElse(
    [
      unheard.length > 0 && {
        status: 'problem',
        message: `No agent has ever reported for ${listOf(unheard)}.`,
        remedy: `Install the agent's chart, or ${readLog}`,
      },
      silent.length > 0 && {
        status: 'problem',
        message: `Heartbeats have stopped from ${listOf(silent)}.`,
        remedy: `If the agent's token has expired, run tranche join again. To tell, ${readLog}`,
      },
      notDialling.length > 0 && {
        status: 'problem',
        message: `No gateway hears from ${listOf(notDialling)}.`,
        remedy: `Check that a gateway is ready, and that the agent can reach it. To tell, ${readLog}`,
      },
    ],
    `${plural(accepted.length, 'cluster')}, and none is silent.`,
  );
}

export async function checkClocks({ client, clusters }: Examination): Promise<Finding[]> {
  const skewed = async (lease: string): Promise<string[]> =>
    [...(await renewalsOf(client, lease))].flatMap(([namespace, { claimedAtMs, storedAtMs }]) => {
      const skewMs = claimedAtMs - storedAtMs;
      return Math.abs(skewMs) > TOLERATED_SKEW_MS ? `${namespace} (${describeSkew(skewMs)})` : [];
    });
  const [hubs, agents] = await Promise.all([skewed('tranche-hub'), skewed(CLUSTER_LEASE_NAME)]);
  const findings = orElse(
    [
      hubs.length > 0 && hubClockProblem(`in ${listOf(hubs)}`),
      agents.length > 0 && {
        status: 'warning',
        message: `The clock is off on ${listOf(agents)}. Rollouts do not depend on it; certificate policies do.`,
        remedy: "Run NTP on those clusters' nodes.",
      },
    ],
    `Every lease was renewed by a clock within ${TOLERATED_SKEW_MS / 1000} s of the API server's.`,
  );
  return [
    ...findings,
    ...skippingGateways((await ifAllowed(clusters())) ?? [], "Check NTP on those clusters' nodes."),
  ];
}

export function hubClockProblem(detail: string): Finding {
  return {
    status: 'problem',
    message: `The hub's clock is off ${detail}. Soaks, deadlines and windows are timed by it.`,
    remedy: "Run NTP on the hub's nodes.",
  };
}

export function describeSkew(skewMs: number): string {
  return `${Math.round(Math.abs(skewMs) / 1000)} s ${skewMs > 0 ? 'ahead' : 'behind'}`;
}

/** By namespace. The API server dates each writer's last change in `managedFields`. */
export async function renewalsOf(client: KubeClient, name: string): Promise<Map<string, Renewal>> {
  const leases = await client.list<Lease>(KINDS.Lease, { fieldSelector: `metadata.name=${name}` });
  return new Map(
    leases.flatMap(({ metadata, spec }) => {
      if (!spec?.renewTime) return [];
      const entries = (metadata.managedFields ?? []) as { time?: string; fieldsV1?: object }[];
      const writer = entries.find(({ fieldsV1 = {} }) => JSON.stringify(fieldsV1).includes('"f:renewTime"'));
      const renewal = {
        storedAtMs: Date.parse(writer?.time ?? spec.renewTime),
        claimedAtMs: Date.parse(spec.renewTime),
      };
      return [[metadata.namespace ?? '', renewal]];
    }),
  );
}
