import type { ReplicaTransport } from '#engine';
import type { AgentProfile } from '#protocol';

/** The agents behind a cluster's reports. OCM's, and that of 0.1.0, say nothing on the Lease. */
export function reportersOn(transport: ReplicaTransport, cluster: string): AgentProfile[] {
  return transport.policies(cluster).flatMap((policy) => transport.of(policy).get(cluster)?.agent ?? []);
}
