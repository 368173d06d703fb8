import { canonicalJson, type Policy } from '#api';
import { contentOf, DatabaseError } from '#database';
import { readAssignment } from '#protocol';
import { manifestDigest, type Calls, type Request, type WireOffer } from '#protocol/gateway';
import type { Tables } from './tables.js';

type Asked<Type extends keyof Calls> = Calls[Type]['request'];
type Answer<Type extends keyof Calls> = Promise<Calls[Type]['result']>;

/** What the gateway knows from following the log. */
export interface Log {
  /** Resolves once the store is witnessed up to a position, or after a while. */
  awaitWitness(position: number): Promise<void>;
  /** Resolves once every session has been told of all changes so far. Gives a time of the database's since the call. */
  catchUp(): Promise<number>;
}

/** Answers one agent. Every answer is checked with the database when it is asked for, and is only of this cluster. */
export class Session {
  /** The database's time at the last sync. No sign of life is dated later. */
  #syncedAtMs = 0;
  /** How often the log has named this cluster. */
  #changes = 0;
  /** What the last sync read, and that count as it began. */
  #known?: { changes: number; digest: string; terms: Omit<Calls['sync']['result'], 'nowMs'> };

  constructor(
    private readonly cluster: string,
    private readonly tables: Tables,
    private readonly log: Log,
  ) {}

  noteChange(): void {
    this.#changes++;
  }

  async answer(request: Request): Promise<object> {
    const { cluster } = this;
    const { members, replicas, signs } = this.tables;
    switch (request.type) {
      case 'sync':
        return this.#sync(request);
      case 'read':
        return this.#read(request);
      case 'report': {
        const { policy, over, report } = request;
        return { version: await replicas.report({ cluster, policy, over }, report) };
      }
      case 'renew': {
        const { sign, holder } = request;
        const atMs = Math.min(request.atMs, this.#syncedAtMs);
        return { before: await signs.renew({ cluster, sign, holder, atMs }) };
      }
      case 'contest':
        await signs.contest(cluster, request.instance);
        return {};
      case 'status':
        await members.setStatus({ cluster, status: canonicalJson(request.status) });
        return {};
    }
  }

  /** An idle fleet syncs all the time. The log answers for it, so that no replica is read. */
  async #sync({ digest }: Asked<'sync'>): Answer<'sync'> {
    const known = this.#known;
    if (known?.digest !== digest || known.changes !== this.#changes) return this.#readManifest(digest);
    const nowMs = await this.log.catchUp();
    if (known.changes !== this.#changes) return this.#readManifest(digest);
    this.#syncedAtMs = nowMs;
    return { nowMs, ...known.terms };
  }

  async #readManifest(heldDigest: string): Answer<'sync'> {
    const changes = this.#changes;
    const [member, { head, versions }] = await Promise.all([
      this.tables.members.read(this.cluster),
      this.tables.replicas.manifest(this.cluster),
    ]);
    if (!member) throw new DatabaseError('the cluster has left the hub');
    this.#syncedAtMs = head.nowMs;
    const digest = manifestDigest(Object.entries(versions));
    const terms = { leaseSeconds: member.leaseSeconds, sealedKeys: member.sealedKeys ?? undefined };
    this.#known = { changes, digest, terms };
    return { versions: digest === heldDigest ? undefined : versions, nowMs: head.nowMs, ...terms };
  }

  /** An assignment that a restore could take away unnoticed is given to nobody. */
  async #read({ policy, specHash }: Asked<'read'>): Answer<'read'> {
    const key = { cluster: this.cluster, policy };
    let found = await this.tables.replicas.read(key);
    if (found.assigned > found.head.witnessed) {
      await this.log.awaitWitness(found.assigned);
      found = await this.tables.replicas.read(key);
    }
    if (found.assigned > found.head.witnessed)
      throw new DatabaseError('no hub has recorded the latest assignment yet');
    return { offer: found.replica && offerOf(found.replica, specHash) };
  }
}

function offerOf(replica: Policy, heldHash: string | undefined): WireOffer {
  const { assignment, integrity } = readAssignment(replica);
  const { spec } = assignment.content;
  const specHash = contentOf(spec).hash;
  const content = { ...assignment.content, spec: specHash === heldHash ? undefined : spec };
  return {
    id: replica.metadata.uid ?? '',
    version: Number(replica.metadata.resourceVersion),
    edited: integrity === 'Sealed' ? undefined : true,
    specHash,
    assignment: { ...assignment, content },
    report: replica.status,
  };
}
