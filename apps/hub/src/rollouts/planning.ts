import { Inject, Injectable } from '@nestjs/common';
import type { PolicyRollout } from '#api';
import { objectKey } from '#kube';
import { isRolledBack, plan, type Plan } from '#planner';
import { takeSnapshot, type PolicyContent } from '#targeting';
import { Heartbeats } from '../cache/heartbeats.js';
import { HubContact } from '../cache/hub-contact.js';
import { HUB_OPTIONS, type HubOptions } from '../options.js';
import type { Entry } from './catalog.js';
import { LastGood } from './last-good.js';
import { Memories } from './memory.js';
import { ReplicaStore } from './replica-store.js';

/** After the API server was out of reach, agents get this long to report before anyone is past a deadline. */
const RECONNECT_MS = 20_000;

export interface Planned extends Entry {
  /** The PolicyRollout that the plan was made from. */
  basis: PolicyRollout;
  plan: Plan;
  /** By member name: the copies that the plan's writes are made from. */
  contents: ReadonlyMap<string, PolicyContent>;
}

/** Runs the planner on what this hub sees now. It writes nothing. */
@Injectable()
export class Planning {
  constructor(
    private readonly replicas: ReplicaStore,
    private readonly lastGood: LastGood,
    private readonly memories: Memories,
    private readonly heartbeats: Heartbeats,
    private readonly contact: HubContact,
    @Inject(HUB_OPTIONS) private readonly options: HubOptions,
  ) {}

  async run(entry: Entry, basis: PolicyRollout): Promise<Planned> {
    const goodRevision = isRolledBack(basis.status) ? basis.status?.lastSucceeded?.revision : undefined;
    const restored = goodRevision ? await this.lastGood.render(basis, goodRevision, entry) : undefined;
    const { failures } = this.memories.of(objectKey(basis.metadata));
    const nowMs = Date.now();
    const snapshot = takeSnapshot({
      ...entry,
      restored,
      stored: basis,
      nowMs,
      watchedVersion: this.replicas.watchedVersion,
      quietUntilMs:
        (this.contact.connected ? (this.contact.lastOutageEndedAtMs ?? -Infinity) : nowMs) + RECONNECT_MS,
      graceMs: this.options.removalGraceMs,
      leftAtMs: (policy, cluster) => this.memories.leftAtMs(policy, cluster),
      replicas: (policy) => this.replicas.of(policy),
      renewedAtMs: (cluster) => this.heartbeats.renewedAtMs(cluster),
      refusal: (cluster) => {
        const failure = failures.size > 0 ? failures.get(cluster) : undefined;
        return failure?.refusal ? { sinceMs: failure.sinceMs, message: failure.refusal } : undefined;
      },
    });
    const decided = plan(snapshot, nowMs);
    const { members } = entry.content;
    const contents = decided.restoring ? new Map([...members, ...(restored ?? [])]) : members;
    return { ...entry, basis, plan: decided, contents };
  }
}
