import { CLUSTER_LEASE_NAME, findCondition, KINDS, LABELS, type Lease, type Policy } from '#api';
import { listOf } from '#planner/words';
import { AGENTS_CONDITION, lacking, readSignOfLife } from '#protocol';
import { orElse, type Examination, type Finding } from './examination.js';

export async function checkAgents({ client, clusters }: Examination): Promise<Finding[]> {
  const [accepted, leases, roots] = await Promise.all([
    clusters(),
    client.list<Lease>(KINDS.Lease, { fieldSelector: `metadata.name=${CLUSTER_LEASE_NAME}` }),
    client.list<Policy>(KINDS.Policy, { labelSelector: `!${LABELS.rootPolicy}` }),
  ]);
  const names = new Set(accepted.map(({ metadata }) => metadata.name));
  const byLack = new Map<string, string[]>();
  for (const lease of leases) {
    const cluster = lease.metadata.namespace ?? '';
    const lacks = lacking(readSignOfLife(lease).agent).join('; ');
    if (!lacks || !names.has(cluster)) continue;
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
      ...[...byLack].map(([lacks, alike]): Finding => ({
        status: 'warning',
        message: `The agent of ${listOf(alike)} is older, and lacks protections: ${lacks}.`,
        remedy: "Upgrade the agent's chart there.",
      })),
    ],
    'No agent lacks a protection, and no two share a name.',
  );
}
