/**
 * What the server shows as the status of a Policy or PolicySet that has none. kstatus takes an object with
 * no `observedGeneration` for ready, which a root would be from its creation until the hub's first write.
 */
export const UNOBSERVED = { observedGeneration: -1 } as const;

/** Replicas share the roots' CRD, so one shows the default too until its first report. */
export function isUnobserved(status: { observedGeneration?: number }): boolean {
  return status.observedGeneration === UNOBSERVED.observedGeneration && Object.keys(status).length === 1;
}
