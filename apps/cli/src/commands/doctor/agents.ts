import { CLUSTER_LEASE_NAME, findCondition, KINDS, LABELS, type Lease, type Policy } from '#api';
import { ReplicaReader, type KubeClient } from '#kube';
import { listOf } from '#planner/words';
import {
  agentKindOf,
  AGENTS_CONDITION,
  lacking,
  NO_TOKENS,
  OCM_AGENT,
  readSignOfLife,
  receiptOf,
} from '#protocol';
import { orElse, type Examination, type Finding } from './examination.js';

/** Each has a replica on every cluster that it reaches, so a few are enough, and all would be slow. */
const POLICIES_READ = 10;

export async function checkAgents({ client, clusters }: Examination): Promise<Finding[]> {
  const [accepted, leases, roots] = await Promise.all([
    clusters(),
    client.list<Lease>(KINDS.Lease, { fieldSelector: `metadata.name=${CLUSTER_LEASE_NAME}` }),
    client.list<Policy>(KINDS.Policy, { labelSelector: `!${LABELS.rootPolicy}` }),
  ]);
  const names = new Set(accepted.map(({ metadata }) => metadata.name));
  const ocm = await findOcmAgents(client, roots);
  const byLack = new Map<string, string[]>();
  for (const lease of leases) {
    const cluster = lease.metadata.namespace ?? '';
    const lacks = lacking(readSignOfLife(lease).agent).join('; ');
    if (!lacks || !names.has(cluster) || ocm.all.has(cluster)) continue;
    const alike = byLack.get(lacks) ?? [];
    alike.push(cluster);
    byLack.set(lacks, alike);
  }
  // Only a hub, which watches the Lease change hands, can tell.
  const contests = roots.flatMap(({ status }) => {
    const condition = findCondition(status?.conditions, AGENTS_CONDITION);
    return condition?.reason === 'TwoAgents' ? (condition.message.split('. ')[0] ?? []) : [];
  });
  return orElse(
    [
      ...[...new Set(contests)].map((message): Finding => ({
        status: 'problem',
        message: `${message}.`,
        remedy: 'Stop one, or join its cluster under another name.',
      })),
      ocm.tooOld.size > 0 && {
        status: 'problem',
        message: `No gate can open on ${listOf([...ocm.tooOld].sort())}.`,
        remedy: `${NO_TOKENS}.`,
      },
      ocm.all.size > 0 && {
        status: 'warning',
        message: `OCM's agent runs on ${listOf([...ocm.all].sort())}: ${lacking(OCM_AGENT).join('; ')}.`,
        remedy:
          "Waves work as it is. For those protections, give a cluster Tranche's agent with `tranche adopt`.",
      },
      ...[...byLack].map(([lacks, alike]): Finding => ({
        status: 'warning',
        message: `The agent of ${listOf(alike)} is older, and lacks protections: ${lacks}.`,
        remedy: "Upgrade the agent's chart there.",
      })),
    ],
    'No agent lacks a protection, and no two share a name.',
  );
}

/** Only its reports show OCM's agent. The Lease is the klusterlet's, and may still bear an earlier agent's words. */
async function findOcmAgents(
  client: KubeClient,
  roots: readonly Policy[],
): Promise<Record<'all' | 'tooOld', Set<string>>> {
  const sizeOf = ({ status }: Policy): number => status?.summary?.clusters ?? status?.status?.length ?? 0;
  const policies = roots
    .filter(({ status }) => findCondition(status?.conditions, AGENTS_CONDITION) ?? !status?.summary)
    .sort((a, b) => sizeOf(b) - sizeOf(a))
    .slice(0, POLICIES_READ)
    .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  const found = { all: new Set<string>(), tooOld: new Set<string>() };
  for await (const { items } of new ReplicaReader(client).readAll({ policies })) {
    for (const { metadata, status } of items) {
      if (agentKindOf(status?.agent) !== 'OCM') continue;
      found.all.add(metadata.namespace ?? '');
      if (receiptOf(metadata)?.tokens === 'Refused') found.tooOld.add(metadata.namespace ?? '');
    }
  }
  return found;
}
