import type { Bookkeeping } from '#api';
import { packRows, unpackRows } from './rows.js';
import type { FleetCluster, RefusedWrite } from './snapshot.js';

type RefusalRow = [cluster: string, sinceMs: number, message: string];

/** Past these, clusters share a message, so that the record stays small however many are refused. */
const OWN_MESSAGES = 100;

export type RefusalReader = (cluster: FleetCluster) => RefusedWrite | undefined;

/** A refusal stands until the cluster is released, and its deadline runs from when any hub first met it. */
export function refusalReader({ refusals }: Bookkeeping): RefusalReader {
  if (!refusals) return ({ refusal }) => refusal;
  const stored = new Map(unpackRows<RefusalRow>(refusals).map((row) => [row[0], row]));
  return ({ name, refusal }) => {
    const row = stored.get(name);
    return row ? { sinceMs: row[1], message: refusal?.message ?? row[2] } : refusal;
  };
}

export function storeRefusals(
  clusters: readonly { cluster: FleetCluster; refusal: RefusedWrite | undefined }[],
): string | undefined {
  const rows: RefusalRow[] = [];
  for (const { cluster, refusal } of clusters) {
    if (!refusal) continue;
    const message = rows.length < OWN_MESSAGES ? refusal.message : 'the API server refuses its replica';
    rows.push([cluster.name, refusal.sinceMs, message]);
  }
  return rows.length > 0 ? packRows(rows) : undefined;
}
