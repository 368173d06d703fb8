import { SILENT_PERIODS, type KubeObject } from '#api';
import { OWN_MANAGER, type ManagedFields } from '#compliance';
import type { Clock } from '#scheduling';
import { recordOf } from '../fields.js';

const FACTS = ['capacity', 'allocatable', 'clusterClaims', 'version'];

/**
 * Tells whether OCM's klusterlet runs for this cluster, which may be on another one. It renews the same Lease as
 * the agent, and the hub's API server records who wrote each field.
 */
export class Klusterlet {
  #heardAtMs = -Infinity;
  #hasLooked = false;

  constructor(private readonly clock: Pick<Clock, 'monotonic'>) {}

  /** Give it the Lease as it was before each of the agent's renewals. */
  noteLease(lease: KubeObject): void {
    if (anotherWrote(lease, 'spec', ['renewTime'])) this.#heardAtMs = this.clock.monotonic();
  }

  /** After a restart, the last renewal may be the agent's own. The ManagedCluster is read once to cover that. */
  async lookForTraces(readCluster: () => Promise<KubeObject | undefined>): Promise<void> {
    if (this.#hasLooked) return;
    const cluster = await readCluster();
    this.#hasLooked = true;
    if (cluster && anotherWrote(cluster, 'status', FACTS)) this.#heardAtMs = this.clock.monotonic();
  }

  /** Undefined if none runs. */
  presumedAliveForMs(leaseDurationMs: number): number | undefined {
    const leftMs = this.#heardAtMs + SILENT_PERIODS * leaseDurationMs - this.clock.monotonic();
    return leftMs > 0 ? leftMs : undefined;
  }
}

function anotherWrote({ metadata }: KubeObject, section: string, fields: string[]): boolean {
  return ((metadata.managedFields ?? []) as ManagedFields[]).some(({ manager, fieldsV1 }) => {
    const written = recordOf(recordOf(fieldsV1)[`f:${section}`]);
    return manager !== OWN_MANAGER && fields.some((field) => `f:${field}` in written);
  });
}
