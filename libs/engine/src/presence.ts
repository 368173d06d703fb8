import { sameJson, type Lease } from '#api';
import { readSignOfLife, type AgentProfile } from '#protocol';

/** What the hub has seen of a cluster's agent. Times are the hub's. */
export interface Presence {
  cluster: string;
  agent?: AgentProfile;
  /** The last renewal that the hub saw happen, by anyone. It shows that the cluster can be reached. */
  renewedAtMs?: number;
  /** The last one for which the agent had just read its own cluster, and stood by its reports. */
  provenAtMs?: number;
  /** When an agent last renewed after another had taken its place, so that two run under this name. */
  contestedAtMs?: number;
  /** These are the agent's own words, and are only ever compared for equality. */
  renewTime?: string;
  proof?: string;
  instance?: string;
  formerInstance?: string;
}

/**
 * @param seenAtMs Undefined for a Lease that was found in a list, or after an outage or a freeze. It may be old,
 * and so cannot show that the cluster outlived a soak.
 */
export function readPresence(
  lease: Lease,
  previous: Presence | undefined,
  seenAtMs: number | undefined,
): Presence {
  const { agent, instance, proof } = readSignOfLife(lease);
  const renewTime = lease.spec?.renewTime;
  const renewed = !previous || previous.renewTime !== renewTime;
  const proven = proof !== undefined && proof !== previous?.proof;
  const replaced = instance !== previous?.instance;
  const returned = replaced && instance !== undefined && instance === previous?.formerInstance;
  const timeIf = (happened: boolean, beforeMs?: number): number | undefined =>
    happened ? (seenAtMs ?? beforeMs) : beforeMs;
  return {
    cluster: lease.metadata.namespace ?? '',
    agent: sameJson(agent, previous?.agent) ? previous?.agent : agent,
    renewedAtMs: timeIf(renewed, previous?.renewedAtMs),
    provenAtMs: timeIf(proven, previous?.provenAtMs),
    contestedAtMs: timeIf(returned, previous?.contestedAtMs),
    renewTime,
    proof,
    instance,
    formerInstance: replaced ? previous?.instance : previous?.formerInstance,
  };
}
