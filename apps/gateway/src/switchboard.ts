import type { Change, Follower, Head, Members } from '#database';
import type { Logger } from '#telemetry';

/** An agent, a rival, and the dead sockets of both. */
const CONNECTIONS_PER_CLUSTER = 4;
const WITNESS_PATIENCE_MS = 3000;
const MEMBERS_AT_ONCE = 2000;
/** Past this many, an agent is told to sync. */
const POLICIES_IN_A_HINT = 100;

/** A connection that has said which cluster it is. */
export interface Listener {
  readonly key: string;
  readonly isAdmitted: boolean;
  /** Something of its cluster has changed, or may have. */
  noteChange(): void;
  hint(policies?: string[]): void;
  revoke(): void;
  displace(): void;
}

/** Follows the log: it tells connections what to read again, and ends those whose key is no longer the cluster's. */
export class Switchboard implements Follower {
  /** Why agents cannot be served now. */
  problem: string | undefined = 'the database has not been read yet';
  /** The database's time when the log was last read to its end. */
  caughtUpAtMs = 0;
  readonly #listeners = new Map<string, Set<Listener>>();
  /** Assignments that would be refused if they were asked for now. */
  #unwitnessed: Change[] = [];
  readonly #waiting = new Map<() => void, number>();
  #witnessed = 0;

  constructor(
    private readonly members: Members,
    private readonly log: Logger,
    private readonly requireSchema: () => Promise<void>,
  ) {}

  add(cluster: string, listener: Listener): void {
    this.#listeners.set(cluster, (this.#listeners.get(cluster) ?? new Set<Listener>()).add(listener));
  }

  remove(cluster: string, listener: Listener): void {
    const listeners = this.#listeners.get(cluster);
    if (listeners?.delete(listener) && listeners.size === 0) this.#listeners.delete(cluster);
  }

  /** The oldest give way, since a socket may be dead for a while before that shows. */
  makeRoom(cluster: string): void {
    const admitted = this.#on(cluster).filter(({ isAdmitted }) => isAdmitted);
    for (const listener of admitted.slice(0, -CONNECTIONS_PER_CLUSTER)) listener.displace();
  }

  awaitWitness(position: number): Promise<void> {
    if (position <= this.#witnessed) return Promise.resolve();
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(done);
        resolve();
      };
      const timer = setTimeout(done, WITNESS_PATIENCE_MS);
      this.#waiting.set(done, position);
    });
  }

  async relist(): Promise<void> {
    for (const cluster of this.#listeners.keys()) this.#noteChange(cluster);
    await this.requireSchema();
    this.#unwitnessed = [];
    await this.#review([...this.#listeners.keys()]);
  }

  async apply(changes: Change[], cursor: number, { witnessed, position, nowMs }: Head): Promise<void> {
    for (const { clusters } of changes) for (const cluster of clusters) this.#noteChange(cluster);
    if (cursor === position) this.caughtUpAtMs = nowMs;
    const changed = changes.flatMap(({ kind, clusters }) => (kind === 'member' ? clusters : []));
    await this.#review([...new Set(changed)].filter((cluster) => this.#listeners.has(cluster)));

    this.#witnessed = witnessed;
    for (const [done, awaited] of this.#waiting) if (awaited <= witnessed) done();
    const assignments = [...this.#unwitnessed, ...changes.filter(({ kind }) => kind === 'assignment')];
    this.#unwitnessed = assignments.filter(({ position }) => position > witnessed);
    this.#hint(assignments.filter(({ position }) => position <= witnessed));
  }

  onContact(err: Error | undefined): void {
    if (err && err.message !== this.problem) this.log.warn({ err }, 'cannot follow the database; retrying');
    else if (!err && this.problem) this.log.info('following the database');
    this.problem = err?.message;
  }

  #noteChange(cluster: string): void {
    this.#listeners.get(cluster)?.forEach((listener) => listener.noteChange());
  }

  #hint(assignments: Change[]): void {
    const byCluster = new Map<string, Set<string>>();
    for (const { clusters, policies } of assignments) {
      clusters.forEach((cluster, index) => {
        if (!this.#listeners.has(cluster)) return;
        byCluster.set(cluster, (byCluster.get(cluster) ?? new Set<string>()).add(policies[index] ?? ''));
      });
    }
    for (const [cluster, policies] of byCluster) {
      const named = policies.size > POLICIES_IN_A_HINT ? undefined : [...policies];
      for (const listener of this.#on(cluster)) listener.hint(named);
    }
  }

  async #review(clusters: string[]): Promise<void> {
    for (let from = 0; from < clusters.length; from += MEMBERS_AT_ONCE) {
      const some = clusters.slice(from, from + MEMBERS_AT_ONCE);
      // One that comes during the read looks its key up for itself, and may find a newer one.
      const listeners = some.map((cluster) => [cluster, this.#on(cluster)] as const);
      const members = new Map((await this.members.readMany(some)).map((member) => [member.cluster, member]));
      for (const [cluster, ofCluster] of listeners) {
        const { key, proposedKey } = members.get(cluster) ?? {};
        for (const listener of ofCluster) {
          if (listener.key === key) listener.hint();
          else if (listener.isAdmitted || listener.key !== proposedKey) listener.revoke();
        }
      }
    }
  }

  #on(cluster: string): Listener[] {
    return [...(this.#listeners.get(cluster) ?? [])];
  }
}
