import { CLUSTER_LEASE_NAME, findCondition, KINDS, type Lease } from '#api';
import { KubeError } from '#kube';
import { listOf } from '#planner/words';
import { AGENTS_CONDITION, lacking, NO_TOKENS, OCM_AGENT, readSignOfLife } from '#protocol';
import { usesGateway } from '#protocol/gateway';
import { CliError } from '../../errors.js';
import { orElse, skippingGateways, type Examination, type Finding } from './examination.js';

export async function checkAgents(examination: Examination): Promise<Finding[]> {
  const { client, clusters, ocmAgents } = examination;
  const [accepted, leases, roots, ocm] = await Promise.all([
    clusters(),
    client.list<Lease>(KINDS.Lease, { fieldSelector: `metadata.name=${CLUSTER_LEASE_NAME}` }),
    examination.roots(),
    ocmAgents(),
  ]);
  const dialling = new Set(accepted.filter(usesGateway).map(({ metadata }) => metadata.name));
  const names = new Set(accepted.map(({ metadata }) => metadata.name).filter((name) => !dialling.has(name)));
  const byLack = new Map<string, string[]>();
  const note = (cluster: string, lacks: string[]): void => {
    if (lacks.length === 0) return;
    const alike = byLack.get(lacks.join('; ')) ?? [];
    alike.push(cluster);
    byLack.set(lacks.join('; '), alike);
  };
  for (const lease of leases) {
    const cluster = lease.metadata.namespace ?? '';
    if (names.has(cluster) && !ocm.all.has(cluster)) note(cluster, lacking(readSignOfLife(lease).agent));
  }
  const leftOut = await noteGatewayAgents(examination, dialling, note);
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
  return [...findings, ...(leftOut ? skippingGateways(accepted, leftOut) : [])];
}

/** Only the hub has their signs of life. Resolves to a remedy if it cannot be asked. */
async function noteGatewayAgents(
  { flags, replicas }: Examination,
  dialling: ReadonlySet<string>,
  note: (cluster: string, lacks: string[]) => void,
): Promise<string | undefined> {
  if (dialling.size === 0) return undefined;
  if (!flags.restUrl) return 'Pass --rest-url, or set TRANCHE_REST_URL.';
  try {
    for await (const { items } of replicas.clusters())
      for (const { name, agent } of items) if (agent && dialling.has(name)) note(name, agent.lacks);
    return undefined;
  } catch (error) {
    if (error instanceof CliError || error instanceof KubeError) return `Mend this first: ${error.message}`;
    throw error;
  }
}
