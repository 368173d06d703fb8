import { compareNames, parseReplicaName, type Policy } from '#api';
import { hasCurrentReport, objectLabel } from './reports.js';
import type { Leftovers } from './rest.js';

/** What undos left alone, by cluster. */
export async function leftoversIn(
  ...readings: AsyncIterable<{ items: Policy[] }>[]
): Promise<Leftovers['clusters']> {
  const found = new Map<string, Leftovers['clusters'][number]['leftovers']>();
  const note = (replica: Policy): void => {
    const { namespace: cluster = '', name } = replica.metadata;
    const policy = parseReplicaName(name)?.name ?? name;
    const own = (replica.status?.leftovers ?? []).map(({ object, reason }) => ({
      policy,
      object: objectLabel(object),
      reason,
    }));
    if (own.length > 0 && hasCurrentReport(replica))
      found.set(cluster, [...(found.get(cluster) ?? []), ...own]);
  };
  for (const pages of readings) for await (const { items } of pages) items.forEach(note);
  return [...found]
    .map(([name, leftovers]) => ({ name, leftovers }))
    .sort((a, b) => compareNames(a.name, b.name));
}
