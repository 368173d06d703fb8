import { findCondition, type Policy } from '#api';
import { ReplicaReader, type KubeClient } from '#kube';
import { agentKindOf, AGENTS_CONDITION, receiptOf } from '#protocol';

/** Each has a replica on every cluster that it reaches, so a few are enough, and all would be slow. */
const POLICIES_READ = 10;

/** The clusters that run OCM's agent, and those of them that have refused a token. */
export type OcmAgents = Record<'all' | 'tooOld', ReadonlySet<string>>;

/** Only its reports show OCM's agent. The Lease is the klusterlet's, and may still bear an earlier agent's words. */
export async function findOcmAgents(client: KubeClient, roots: readonly Policy[]): Promise<OcmAgents> {
  const sizeOf = ({ status }: Policy): number => status?.summary?.clusters ?? status?.status?.length ?? 0;
  const policies = roots
    // A root with no summary has yet to be seen by Tranche's hub.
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
