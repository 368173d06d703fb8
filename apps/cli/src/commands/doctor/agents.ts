import { CLUSTER_LEASE_NAME, findCondition, KINDS, type Lease } from '#api';
import { listOf } from '#planner/words';
import { AGENTS_CONDITION, lacking, NO_TOKENS, OCM_AGENT, readSignOfLife } from '#protocol';
import { orElse, skippingGateways, type Examination, type Finding } from './examination.js';

export async function checkAgents(examination: Examination): Promise<Finding[]> {
  const { client, clusters, ocmAgents } = examination;
  const [accepted, leases, roots, ocm] = await Promise.all([
    clusters(),
    client.list<Lease>(KINDS.Lease, { fieldSelector: `metadata.name=${CLUSTER_LEASE_NAME}` }),
    examination.roots(),
    ocmAgents(),
  ]);
  const names = new Set(accepted.map(({ metadata }) => metadata.name));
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
  const findings = orElse(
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
  return [...findings, ...skippingGateways(accepted, 'tranche list -A says what their agents lack.')];
}
