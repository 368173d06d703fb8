import { isWaiting, type Policy } from '#api';
import { agentKindOf } from '#protocol';
import { hasCurrentReport, templateReports } from './reports.js';

export interface ReplicaTally {
  /** Clusters with a current report. */
  reporting: number;
  /** Of those, the clusters with OCM's agent, whose reports name no objects. */
  uncounted: number;
  /** Clusters on which a replica is held at inform. */
  waiting: number;
  /** The objects that those reports cover, over all clusters. */
  objects: number;
  /** What released clusters report that is not Compliant, the commonest first. */
  complaints: { message: string; clusters: string[] }[];
}

/** Sums up the replicas on `clusters` a page at a time, keeping none of them. */
export async function tallyReplicas(
  pages: AsyncIterable<{ items: Policy[] }>,
  clusters: ReadonlySet<string>,
): Promise<ReplicaTally> {
  const [reporting, waiting] = [new Set<string>(), new Set<string>()];
  const uncounted = new Set<string>();
  const complaints = new Map<string, Set<string>>();
  let objects = 0;
  for await (const { items } of pages) {
    for (const replica of items) {
      const cluster = replica.metadata.namespace ?? '';
      if (!clusters.has(cluster)) continue;
      if (isWaiting(replica)) waiting.add(cluster);
      if (hasCurrentReport(replica)) {
        reporting.add(cluster);
        if (agentKindOf(replica.status?.agent) === 'OCM') uncounted.add(cluster);
      }
      for (const { objects: count = 0, compliant, message } of templateReports(replica)) {
        objects += count;
        if (!message || compliant === 'Compliant' || isWaiting(replica)) continue;
        complaints.set(message, (complaints.get(message) ?? new Set<string>()).add(cluster));
      }
    }
  }
  return {
    reporting: reporting.size,
    uncounted: uncounted.size,
    waiting: waiting.size,
    objects,
    complaints: [...complaints]
      .map(([message, names]) => ({ message, clusters: [...names] }))
      .sort((a, b) => b.clusters.length - a.clusters.length),
  };
}
