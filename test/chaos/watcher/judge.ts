import type { Change } from './api.js';
import { Progress, versionOf } from './progress.js';
import type { Recording } from './recorder.js';

/** What a policy's strategy promises, said anew so that the watcher need not read it as the hub does. */
export interface Promises {
  waves: string[][];
  soakMs: number;
  /** For Progressive, which waits only for the first wave and for a free slot. */
  maxConcurrency?: number;
}

export interface Expectations {
  namespace: string;
  policies: Record<string, Promises>;
  /** Clusters with a real agent. They alone hold objects, and faults strike their agents. */
  realClusters: string[];
  /** Clusters whose replicas are rows. A fault of the database or a gateway cuts them off. */
  gatewayClusters?: string[];
  /** UIDs of the replicas that were deleted by hand. */
  deletedByHand: ReadonlySet<string>;
}

export interface Violation {
  rule: 'early' | 'soak' | 'undone' | 'lost' | 'unreachable' | 'timeout' | 'unfinished' | 'gap';
  message: string;
}

export interface Verdict {
  violations: Violation[];
  counts: Record<
    | 'events'
    | 'versions'
    | 'releases'
    | 'releasesOfRows'
    | 'rowsDropped'
    | 'prunes'
    | 'prunesAfterDeletionByHand',
    number
  >;
}

/** An agent may prune once its replica has been gone for this long. */
const AGENT_GRACE_MS = 3000;

/** Replays a recording. Every doubt about a time goes in the hub's favour, so a slow machine accuses nobody. */
export function judge({ changes, gaps }: Recording, expected: Expectations): Verdict {
  const court = new Court(expected);
  for (const change of changes) court.hear(change);
  court.close();
  const violations = [...gaps.map((message) => ({ rule: 'gap' as const, message })), ...court.violations];
  return { violations, counts: court.counts };
}

class Court {
  readonly violations: Violation[] = [];
  readonly counts = {
    events: 0,
    versions: 0,
    releases: 0,
    releasesOfRows: 0,
    rowsDropped: 0,
    prunes: 0,
    prunesAfterDeletionByHand: 0,
  };
  readonly #progress = new Map<string, Progress>();
  readonly #roots = new Map<string, { version: number; ended: boolean }>();
  readonly #objects = new Map<string, number>();
  readonly #away = new Set<string>();
  /** When each cluster that uses a gateway gave a sign of life. */
  readonly #signsMs: Map<string, number[]>;
  /** Releases of rows. Each is judged once all that may have come before it in etcd has been heard. */
  readonly #adjourned: { change: Change; policy: string; cluster: string; version: number }[] = [];
  #now?: Change;

  constructor(private readonly expected: Expectations) {
    this.#signsMs = new Map(expected.gatewayClusters?.map((cluster) => [cluster, []]));
  }

  hear(change: Change): void {
    const { namespace = '', name } = change.item.metadata;
    if (!['row', 'sign', 'restore'].includes(change.stream)) this.#resume(change.afterMs);
    this.#now = change;
    this.counts.events++;
    if (change.stream === 'sign') this.#signsMs.get(name)?.push(change.afterMs);
    else if (change.stream === 'restore') this.#onRestore();
    else if (change.stream === 'cluster') this.#onCluster(name, change);
    else if (change.stream === 'rollout') this.#checkTimeouts(name, change);
    else if (change.stream === 'object') this.#onObject(namespace, change);
    else if (namespace === this.expected.namespace) this.#onRoot(name, change);
    else this.#onReplica(name.slice(this.expected.namespace.length + 1), namespace, change);
  }

  close(): void {
    this.#resume(Infinity);
    this.#now = undefined;
    for (const [policy, { waves }] of Object.entries(this.expected.policies)) {
      const { version, ended } = this.#roots.get(policy) ?? { version: 0, ended: false };
      if (!ended) this.#accuse('unfinished', `${policy} v${version} never succeeded`);
      for (const cluster of waves.flat()) {
        const isReal = this.expected.realClusters.includes(cluster);
        if (!this.#of(policy, cluster).holds(version))
          this.#accuse('unfinished', `${cluster} does not enforce ${policy} v${version}`);
        else if (isReal && this.#objects.get(`${cluster}/${policy}`) !== version)
          this.#accuse('unfinished', `${cluster} lacks the object of ${policy} v${version}`);
      }
    }
  }

  #resume(untilMs: number): void {
    const heardUntilMs = this.#now?.beforeMs;
    while ((this.#adjourned[0]?.change.beforeMs ?? Infinity) < untilMs) {
      const { change, policy, cluster, version } = this.#adjourned.shift()!;
      this.#now = change;
      this.counts.releasesOfRows++;
      this.#onRelease(policy, cluster, version, Math.max(change.beforeMs, heardUntilMs!));
    }
  }

  #onRestore(): void {
    for (const cluster of this.#signsMs.keys())
      for (const policy of Object.keys(this.expected.policies)) this.#of(policy, cluster).isRestored = true;
  }

  #onCluster(cluster: string, { item }: Change): void {
    if (!item.spec?.taints?.length) return void this.#away.delete(cluster);
    const mayBeHarmed = this.expected.realClusters.includes(cluster) || this.#signsMs.has(cluster);
    if (!this.#away.has(cluster) && !mayBeHarmed)
      this.#accuse('unreachable', `${cluster} was tainted, though it renewed its lease whenever it could`);
    this.#away.add(cluster);
    for (const policy of Object.keys(this.expected.policies)) this.#of(policy, cluster).markAway();
  }

  #checkTimeouts(name: string, { item: { status } }: Change): void {
    if (status?.halt || status?.summary?.timeOut)
      this.#accuse('timeout', `${name} timed clusters out, though they reported whenever they could`);
  }

  #onRoot(policy: string, change: Change): void {
    const { metadata, status } = change.item;
    const version = versionOf(change.item);
    const before = this.#roots.get(policy);
    const ended = status?.observedGeneration === metadata.generation && status?.rolloutStatus === 'Succeeded';
    this.#roots.set(policy, { version, ended });
    this.#checkTimeouts(policy, change);
    if (before?.version !== version) this.counts.versions++;
    if (!ended || (before?.version === version && before.ended)) return;
    const clusters = this.expected.policies[policy]!.waves.flat();
    this.#demandPassed(policy, version, clusters, `${policy} v${version} was called Succeeded`);
  }

  #onReplica(policy: string, cluster: string, change: Change): void {
    const { item, deleted } = change;
    const progress = this.#of(policy, cluster);
    const version = versionOf(item);
    if (deleted && progress.isRestored) this.counts.rowsDropped++;
    else if (deleted && !this.expected.deletedByHand.has(item.metadata.uid))
      this.#accuse('lost', `${cluster} lost its replica of ${policy}`);
    // A restore may take away an assignment that no agent has had. `#onObject` shows whether one had.
    const mayGoBack = progress.isRestored && (deleted || !progress.isHeard);
    if (!mayGoBack && progress.replica && version < versionOf(progress.replica))
      this.#accuse('undone', `${cluster} went back to ${policy} v${version}`);
    if (!progress.take(change, this.#away.has(cluster))) return;
    if (change.stream === 'row') this.#adjourned.push({ change, policy, cluster, version });
    else this.#onRelease(policy, cluster, version, change.beforeMs);
  }

  /** @param heardUntilMs Releases up to this time have been heard, so a slot may have come free by then. */
  #onRelease(policy: string, cluster: string, version: number, heardUntilMs: number): void {
    const { waves, maxConcurrency } = this.expected.policies[policy]!;
    const deed = `${cluster} was released for ${policy} v${version}`;
    const position = waves.findIndex((wave) => wave.includes(cluster));
    const ahead = waves.slice(0, maxConcurrency ? Math.min(position, 1) : position);
    this.counts.releases++;
    this.#demandPassed(policy, version, ahead.flat(), deed);
    const inFlight = waves
      .flat()
      .filter(
        (other) =>
          this.#of(policy, other).holds(version) && !this.#hasPassed(policy, other, version, heardUntilMs),
      );
    if (inFlight.length > (maxConcurrency ?? Infinity))
      this.#accuse('early', `${deed}, which put ${inFlight.join(', ')} in flight together`);
  }

  #demandPassed(policy: string, version: number, clusters: string[], deed: string): void {
    for (const cluster of clusters) {
      const progress = this.#of(policy, cluster);
      if (progress.maySkip(version) || this.#hasPassed(policy, cluster, version)) continue;
      if (progress.hasSucceeded(version)) this.#accuse('soak', `${deed} before ${cluster} outlived its soak`);
      else this.#accuse('early', `${deed} before ${cluster} was Compliant`);
    }
  }

  #hasPassed(policy: string, cluster: string, version: number, byMs = this.#now!.beforeMs): boolean {
    const { soakMs } = this.expected.policies[policy]!;
    return this.#of(policy, cluster).hasSoaked(version, soakMs, byMs, this.#signsMs.get(cluster));
  }

  /** A policy keeps the ConfigMap `NAME` for good, and `NAME-vN` only while version N is in force. */
  #onObject(cluster: string, { item, deleted }: Change): void {
    const { name } = item.metadata;
    const policy = name.replace(/-v\d+$/, '');
    const version = Number(item.data?.version);
    const { released, absence } = this.#of(policy, cluster);
    if (!deleted) {
      if (version < (this.#objects.get(`${cluster}/${name}`) ?? 0))
        this.#accuse('undone', `${cluster} went back to ${name} v${version}`);
      this.#objects.set(`${cluster}/${name}`, version);
      if (!released.has(version)) this.#accuse('early', `${cluster} got ${name} v${version} unreleased`);
      return;
    }
    this.#objects.delete(`${cluster}/${name}`);
    if (name !== policy && Math.max(...released) > version) this.counts.prunes++;
    else if (absence && Math.min(absence.toMs, this.#now!.beforeMs) - absence.fromMs >= AGENT_GRACE_MS)
      this.counts.prunesAfterDeletionByHand++;
    else this.#accuse('lost', `${cluster} lost ConfigMap ${name}`);
  }

  #of(policy: string, cluster: string): Progress {
    const key = `${policy} ${cluster}`;
    if (!this.#progress.has(key)) this.#progress.set(key, new Progress());
    return this.#progress.get(key)!;
  }

  #accuse(rule: Violation['rule'], message: string): void {
    const when = this.#now && `revision ${this.#now.revision}, ${new Date(this.#now.beforeMs).toISOString()}`;
    this.violations.push({ rule, message: `${message} (${when ?? 'at the end'})` });
  }
}
