import {
  ANNOTATIONS,
  enforces,
  isWaiting,
  stampOf,
  type Policy,
  type PolicyStatus,
  type TemplateDetails,
} from '#api';

/** What a simulated agent says of a replica. */
export interface Report {
  compliant: 'Compliant' | 'NonCompliant' | 'Pending';
  /** The policy cannot be applied. */
  failed?: boolean;
  message?: string;
  /** What enforcing would change. Each template reports the same. */
  diffs?: TemplateDetails['diffs'];
  /** The stamp to report, if not the replica's. `null` reports none, as OCM's agent does. */
  stamp?: string | null;
  /** How long after first seeing the stamp to report. */
  afterMs?: number;
}

/** Asked whenever a replica changes. No answer leaves its status as it is. */
export type Script = (replica: Policy, cluster: string) => Report | undefined;

/** A cluster on which every change works: it lacks what it waits for, and has what it was released for. */
export function healthyCluster(replica: Policy): Report {
  return { compliant: isWaiting(replica) ? 'NonCompliant' : 'Compliant' };
}

export function statusFor(replica: Policy, report: Report): PolicyStatus {
  const { compliant, message = 'simulated result', stamp = stampOf(replica) } = report;
  const { [ANNOTATIONS.lastApplied]: _lastApplied, ...annotations } = replica.metadata.annotations ?? {};
  return {
    ...(stamp ? { lastReplicated: stamp } : {}),
    compliant,
    rolloutStatus: rolloutStatusFor(replica, report),
    annotations: Object.fromEntries(Object.entries(annotations).filter(([key]) => !isAddedByHub(key))),
    details: replica.spec['policy-templates'].map(({ objectDefinition }) => ({
      templateMeta: { name: (objectDefinition.metadata as { name?: string } | undefined)?.name ?? '' },
      compliant,
      objects: report.diffs?.length || 1,
      diffs: report.diffs,
      history: [{ message: `${compliant}; ${message}` }],
    })),
  };
}

function rolloutStatusFor(replica: Policy, { compliant, failed }: Report): PolicyStatus['rolloutStatus'] {
  if (failed) return 'Failed';
  if (isWaiting(replica)) return 'ToApply';
  return compliant === 'Compliant' || !enforces(replica.spec) ? 'Succeeded' : 'Progressing';
}

function isAddedByHub(annotation: string): boolean {
  const { revision, waiting, lastReplicated, argoCompareOptions } = ANNOTATIONS;
  return ([revision, waiting, lastReplicated, argoCompareOptions] as string[]).includes(annotation);
}
