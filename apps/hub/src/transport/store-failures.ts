import { StoreError } from '#engine';
import { isNotFound, KubeError } from '#kube';

/** Awaits a write, and has it fail in the engine's terms. */
export async function stored<T>(write: Promise<T>): Promise<T> {
  try {
    return await write;
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    // An object that has gone since it was read is a lost race too. A missing namespace is not.
    const vanished = isNotFound(error) && error.details?.kind !== 'namespaces';
    if (error.status === 409 || vanished) throw new StoreError('Conflict', error.message);
    // Neither the hub's own credentials nor a missing CRD says anything about what was written.
    const passing = error.transient || error.status === 401 || error.reason === 'NotServed';
    throw new StoreError(passing ? 'Unavailable' : 'Refused', error.message);
  }
}
