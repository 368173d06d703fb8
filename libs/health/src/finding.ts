import type { Health } from '#api';

/** How one object is. */
export interface Finding {
  state: Health;
  /** Why it is not Healthy, in words that follow the object's name. */
  cause?: string;
  /** What its controller or the kubelet wrote. It may quote the object, and so a secret in it. */
  detail?: string;
}

export const HEALTHY: Finding = { state: 'Healthy' };
export const BEHIND = progressing('has a spec that its controller has not yet seen');

export function progressing(cause: string, detail?: string): Finding {
  return { state: 'Progressing', cause, detail };
}

export function degraded(cause: string, detail?: string): Finding {
  return { state: 'Degraded', cause, detail };
}

/** The first of those that are worst. Undefined if all are Healthy. */
export function worstOf<T extends Finding>(findings: readonly T[]): T | undefined {
  return (
    findings.find(({ state }) => state === 'Degraded') ?? findings.find(({ state }) => state !== 'Healthy')
  );
}
