import { CLUSTER_LEASE_NAME, isReplica, KINDS, type Lease, type Policy } from '#api';
import { leaseAnnotations, reportStatus, type Report, type SignOfLife } from '#protocol';
import type { MemoryStore } from './store.js';

/** @param policy The root, as `namespace/name`. */
export function replicaKey(policy: string, cluster: string): string {
  return `${cluster}/${policy.replace('/', '.')}`;
}

export function leaseKey(cluster: string): string {
  return `${cluster}/${CLUSTER_LEASE_NAME}`;
}

/** One cluster's end of a `MemoryTransport`. It neither lags nor fails. */
export class MemoryAgentLink {
  constructor(
    private readonly store: MemoryStore,
    readonly cluster: string,
  ) {}

  replicas(): Policy[] {
    return this.store.list<Policy>('Policy', this.cluster).filter(isReplica);
  }

  /** Does nothing if the replica, named `<namespace>.<name>`, is gone. */
  report(name: string, report: Report): void {
    const replica = this.store.get<Policy>('Policy', `${this.cluster}/${name}`);
    if (replica) this.store.updateStatus({ ...replica, status: reportStatus(report) });
  }

  /** With no sign, it renews as a klusterlet or a 0.1.0 agent does. */
  renew(sign: SignOfLife = {}): void {
    const { apiVersion, kind } = KINDS.Lease;
    const metadata = {
      name: CLUSTER_LEASE_NAME,
      namespace: this.cluster,
      annotations: leaseAnnotations(sign),
    };
    this.store.apply<Lease>({
      apiVersion,
      kind,
      metadata,
      spec: { renewTime: `renewal ${this.store.version}` },
    });
  }
}
