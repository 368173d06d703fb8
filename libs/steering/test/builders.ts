import { ANNOTATIONS, CLUSTER_CONDITIONS, KINDS, type Policy, type PolicyRollout } from '#api';

export const SIGNATURE = { by: 'alice', at: '2026-03-01T10:00:00.000Z' };

export function summary(counts = {}) {
  const states = { toApply: 0, progressing: 0, succeeded: 0, failed: 0, timeOut: 0, skipped: 0, ...counts };
  return { clusters: Object.values(states).reduce((sum, count) => sum + count), ...states };
}

/** The canary has passed, and prod, cut in two waves, waits for approval. */
export function rollout(status = {}, spec = {}): PolicyRollout {
  const prod = { group: 'prod', state: 'Waiting', approval: 'Required' } as const;
  return {
    apiVersion: 'tranche.dev/v1alpha1',
    kind: 'PolicyRollout',
    metadata: { namespace: 'policies', name: 'policy-web', resourceVersion: '1' },
    spec,
    status: {
      rolloutUID: 'r2',
      revision: 'v2',
      rolloutStatus: 'Progressing',
      reason: 'WaitingForApproval',
      message: 'prod-1 waits for approval',
      startedAt: SIGNATURE.at,
      summary: summary({ succeeded: 1, toApply: 5 }),
      waves: [
        { name: 'canary', group: 'canary', state: 'Passed', summary: summary({ succeeded: 1 }) },
        { ...prod, name: 'prod-1', summary: summary({ toApply: 3 }) },
        { ...prod, name: 'prod-2', summary: summary({ toApply: 2 }) },
      ],
      owners: [{ kind: 'Policy', name: 'web', uid: 'web-uid', generation: 2 }],
      bookkeeping: { round: 2, fingerprint: { roots: '', sources: '', buckets: '' } },
      ...status,
    },
  };
}

export function replica(
  cluster,
  details,
  { policy = 'web', waiting = true, reportOn = 'stamp' } = {},
): Policy {
  return {
    apiVersion: 'policy.open-cluster-management.io/v1',
    kind: 'Policy',
    metadata: {
      namespace: cluster,
      name: `policies.${policy}`,
      annotations: {
        [ANNOTATIONS.lastReplicated]: 'stamp',
        ...(waiting && { [ANNOTATIONS.waiting]: 'true' }),
      },
    },
    spec: { disabled: false, remediationAction: waiting ? 'inform' : 'enforce', 'policy-templates': [] },
    status: {
      lastReplicated: reportOn,
      compliant: details.compliant,
      details: [{ templateMeta: { name: 'config' }, ...details }],
    },
  };
}

/** Accepted, with this status of its Available condition, or with none. */
export function managedCluster(name, available?, labels = {}) {
  return {
    apiVersion: KINDS.ManagedCluster.apiVersion,
    kind: KINDS.ManagedCluster.kind,
    metadata: { name, labels },
    spec: { hubAcceptsClient: true },
    status: { conditions: available ? [{ type: CLUSTER_CONDITIONS.available, status: available }] : [] },
  };
}
