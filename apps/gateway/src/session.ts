import { canonicalJson, type Policy } from '#api';
import { contentOf, DatabaseError } from '#database';
import { readAssignment } from '#protocol';
import { manifestDigest, type Calls, type Request, type WireOffer } from '#protocol/gateway';
import type { Tables } from './tables.js';

type Asked<Type extends keyof Calls> = Calls[Type]['request'];
type Answer<Type extends keyof Calls> = Promise<Calls[Type]['result']>;

/** Resolves once the store is witnessed up to a position, or after a while. */
export type AwaitWitness = (position: number) => Promise<void>;

/** Answers one agent. Every answer is read from the database when it is asked for, and only for this cluster. */
export class Session {
  /** The database's time at the last sync. No sign of life is dated later. */
  #syncedAtMs = 0;

  constructor(
    private readonly cluster: string,
    private readonly tables: Tables,
    private readonly awaitWitness: AwaitWitness,
  ) {}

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

  async #sync({ digest }: Asked<'sync'>): Answer<'sync'> {
    const [member, { head, versions }] = await Promise.all([
      this.tables.members.read(this.cluster),
      this.tables.replicas.manifest(this.cluster),
    ]);
    if (!member) throw new DatabaseError('the cluster has left the hub');
    this.#syncedAtMs = head.nowMs;
    return {
      versions: manifestDigest(Object.entries(versions)) === digest ? undefined : versions,
      leaseSeconds: member.leaseSeconds,
      sealedKeys: member.sealedKeys ?? undefined,
      nowMs: head.nowMs,
    };
  }

  /** An assignment that a restore could take away unnoticed is given to nobody. */
  async #read({ policy, specHash }: Asked<'read'>): Answer<'read'> {
    const key = { cluster: this.cluster, policy };
    let found = await this.tables.replicas.read(key);
    if (found.assigned > found.head.witnessed) {
      await this.awaitWitness(found.assigned);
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
