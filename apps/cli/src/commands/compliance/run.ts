import { isKind, KINDS, parseReplicaName } from '#api';
import { allItems, KubeError } from '#kube';
import { clustersDue, complianceRow, type ComplianceRow } from '#steering/compliance-export';
import { COMPLIANCE_COLUMNS, complianceCsv } from '#steering/csv';
import { hubObjectsFrom, readReplica, Targeting } from '#targeting';
import { connected, type Connection } from '../../connection.js';
import { CliError } from '../../errors.js';
import { emit, type ExportOptions } from '../../export-command.js';
import { readPlacingObjects } from '../../live-objects.js';
import { print } from '../../output.js';
import { wholeSeconds } from '../../steering/times.js';
import { statusCell, table, type Cell } from '../../table.js';

export function run(options: ExportOptions): Promise<void> {
  const { output, allNamespaces } = options;
  return connected(options, async (connection) => {
    const pages = readRows(connection, allNamespaces ? undefined : connection.namespace);
    if (output === 'csv') {
      let isFirst = true;
      for await (const { items } of pages) {
        await emit(complianceCsv(items, isFirst));
        isFirst = false;
      }
      return;
    }
    const items = await allItems(pages);
    const header = COMPLIANCE_COLUMNS.map((column) => column.replace(/At$/, '').toUpperCase());
    await print({ output }, { items }, () =>
      items.length > 0 ? table(header, items.map(cellsOf)) : 'No policy reaches a cluster.',
    );
  }).catch((error: unknown) => {
    if (!(error instanceof KubeError && error.status === 403)) throw error;
    throw new CliError(
      `${error.message}. The hub's REST route /compliance needs only the right to list rollouts.`,
    );
  });
}

/** A root's status lists only a large fleet's worst clusters, so this reads the replicas, a page at a time. */
async function* readRows(
  { client, replicas }: Connection,
  scope?: string,
): AsyncIterable<{ items: ComplianceRow[] }> {
  // Without this right every cluster would pass for one that is online.
  await client.listPages(KINDS.ManagedCluster, { pageSize: 1, metadataOnly: true }).next();
  const all = await readPlacingObjects(client, scope);
  const objects = hubObjectsFrom(all);
  const time = new Date().toISOString();
  const targetings = new Map<string, Targeting>();
  const undelivered = new Map<string, { namespace: string; policy: string; clusters: Set<string> }>(
    all
      .filter((object) => isKind(object, KINDS.Policy))
      .map(({ metadata: { namespace = '', name: policy } }) => {
        const targeting = targetings.get(namespace) ?? new Targeting(objects, namespace);
        targetings.set(namespace, targeting);
        const clusters = new Set(clustersDue(targeting, policy).keys());
        return [`${namespace}/${policy}`, { namespace, policy, clusters }] as const;
      }),
  );
  for await (const page of replicas.readAll({})) {
    const items = page.items.flatMap((raw) => {
      const root = parseReplicaName(raw.metadata.name);
      if (!root || root.namespace !== (scope ?? root.namespace)) return [];
      const replica = readReplica(raw, undefined, Date.parse(time), true);
      if (replica.removal) return [];
      const { cluster } = replica;
      undelivered.get(replica.policy)?.clusters.delete(cluster);
      const names = { cluster, namespace: root.namespace, policy: root.name, time };
      return complianceRow(names, replica, objects.cluster(cluster));
    });
    yield { items };
  }
  for (const { clusters, ...names } of undelivered.values())
    yield {
      items: [...clusters].map((cluster) => complianceRow({ cluster, ...names, time }, undefined, undefined)),
    };
}

function cellsOf(row: ComplianceRow): Cell[] {
  const { cluster, namespace, policy, revision, verdict, health, time, report, waiting, recordedAt } = row;
  const verdicts = [statusCell(verdict), statusCell(health)];
  return [
    cluster,
    namespace,
    policy,
    revision?.slice(0, 8),
    ...verdicts,
    wholeSeconds(time),
    report,
    String(waiting),
    recordedAt && wholeSeconds(recordedAt),
  ];
}
