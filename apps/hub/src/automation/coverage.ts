import type { PolicyAutomationStatus } from '#api';
import { timeOf } from '#planner/words';
import { clusterDigest, splitDigests } from './cluster-digests.js';
import type { Violations } from './violations.js';

type Stored = Pick<PolicyAutomationStatus, 'clustersWithEvent' | 'moreClustersWithEvent'>;

interface Entry {
  /** Unknown for a cluster that was stored as a digest. */
  name?: string;
  ranAtMs: number;
  recoveredAtMs?: number;
}

const MAX_NAMED = 1000;
/** With this many the automation still fits in etcd. Further clusters get their run as others recover. */
export const MAX_CLUSTERS = 40_000;

/** Under `everyEvent`: the clusters that a run has covered, and that therefore start no other. */
export class Coverage {
  /** The violating clusters that need a run now. */
  readonly due: string[] = [];
  /** When a delay ends. */
  readonly wakeAtMs: number = Infinity;
  /** By digest. */
  readonly #entries: Map<string, Entry>;

  constructor(
    stored: Stored,
    { violating, undecided }: Violations,
    delayMs: number,
    private readonly nowMs: number,
  ) {
    this.#entries = readEntries(stored);
    const violators = new Map(violating.map((name) => [clusterDigest(name), name]));
    const unknown = new Set(this.#entries.size > 0 ? undecided.map(clusterDigest) : []);
    for (const [digest, entry] of this.#entries) {
      // The stored form tells a recovery by its being later than the run.
      if (!violators.has(digest) && !unknown.has(digest))
        entry.recoveredAtMs ??= Math.max(nowMs, entry.ranAtMs + 1);
      if (entry.recoveredAtMs === undefined) continue;
      if (nowMs >= entry.ranAtMs + delayMs) this.#entries.delete(digest);
      else this.wakeAtMs = Math.min(this.wakeAtMs, entry.ranAtMs + delayMs);
    }
    for (const [digest, name] of violators) {
      if (!this.#entries.has(digest) && this.#entries.size + this.due.length < MAX_CLUSTERS)
        this.due.push(name);
    }
  }

  cover(clusters: readonly string[]): void {
    for (const name of clusters) this.#entries.set(clusterDigest(name), { name, ranAtMs: this.nowMs });
  }

  get stored(): Stored {
    const named: [string, { automationStartTime: string; eventTime: string }][] = [];
    const more = { violating: '', recovered: '' };
    let latestMs = 0;
    for (const [digest, { name, ranAtMs, recoveredAtMs }] of this.#entries) {
      if (name !== undefined && named.length < MAX_NAMED) {
        named.push([
          name,
          { automationStartTime: timeOf(ranAtMs), eventTime: timeOf(recoveredAtMs ?? ranAtMs) },
        ]);
      } else {
        more[recoveredAtMs === undefined ? 'violating' : 'recovered'] += digest;
        latestMs = Math.max(latestMs, ranAtMs);
      }
    }
    const overflows = this.#entries.size > named.length;
    return {
      clustersWithEvent: named.length > 0 ? Object.fromEntries(named) : undefined,
      moreClustersWithEvent: overflows ? { automationStartTime: timeOf(latestMs), ...more } : undefined,
    };
  }
}

function readEntries({ clustersWithEvent = {}, moreClustersWithEvent: more }: Stored): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const [name, { automationStartTime, eventTime }] of Object.entries(clustersWithEvent)) {
    const ranAtMs = Date.parse(automationStartTime) || 0;
    const eventAtMs = Date.parse(eventTime);
    entries.set(clusterDigest(name), {
      name,
      ranAtMs,
      recoveredAtMs: eventAtMs > ranAtMs ? eventAtMs : undefined,
    });
  }
  const ranAtMs = Date.parse(more?.automationStartTime ?? '') || 0;
  for (const digest of splitDigests(more?.violating)) entries.set(digest, { ranAtMs });
  for (const digest of splitDigests(more?.recovered))
    entries.set(digest, { ranAtMs, recoveredAtMs: ranAtMs + 1 });
  return entries;
}
