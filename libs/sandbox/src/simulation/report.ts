import {
  ANNOTATIONS,
  judgesHealth,
  remediates,
  isWaiting,
  stampOf,
  type Policy,
  type PolicyStatus,
  type TemplateDetails,
} from '#api';
import { CAPABILITIES, receiptOf, type AgentProfile } from '#protocol';

export const SIMULATED_AGENT: AgentProfile = {
  version: 'simulated',
  capabilities: Object.keys(CAPABILITIES),
};

/** What a simulated agent says of a replica. */
export interface Report {
  compliant: 'Compliant' | 'NonCompliant' | 'Pending';
  /** The policy cannot be applied, or its stated removal carried out. */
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

/** The three fields that a hub needs, and no word of what the agent can do. */
export function minimalStatusFor(replica: Policy, report: Report): PolicyStatus {
  const { compliant, failed, stamp = stampOf(replica) } = report;
  return { lastReplicated: stamp ?? undefined, compliant, rolloutStatus: failed ? 'Failed' : undefined };
}

export function statusFor(replica: Policy, report: Report): PolicyStatus {
  const { compliant, message = 'simulated result', stamp = stampOf(replica) } = report;
  const { [ANNOTATIONS.lastApplied]: _lastApplied, ...annotations } = replica.metadata.annotations ?? {};
  const signed = stamp ? { lastReplicated: stamp, agent: SIMULATED_AGENT } : {};
  if (receiptOf(replica.metadata)?.removal && !report.failed)
    return { ...signed, rolloutStatus: 'Succeeded', removed: true };

  const rolloutStatus = rolloutStatusFor(replica, report);
  const before = replica.status?.lastReplicated === stamp ? replica.status : undefined;
  const hasBroken = before?.rolloutStatus === 'Succeeded' && rolloutStatus !== 'Succeeded';
  return {
    compliant,
    ...signed,
    rolloutStatus,
    health:
      rolloutStatus === 'Succeeded' && judgesHealth(replica.spec.rolloutStrategy) ? 'Healthy' : undefined,
    breaks: (before?.breaks ?? 0) + Number(hasBroken) || undefined,
    annotations: Object.fromEntries(Object.entries(annotations).filter(([key]) => !isAddedByHub(key))),
    preview: previewFor(replica, report),
    details: replica.spec['policy-templates'].map(({ objectDefinition }) => ({
      templateMeta: { name: (objectDefinition.metadata as { name?: string } | undefined)?.name ?? '' },
      compliant,
      objects: report.diffs?.length || 1,
      diffs: report.diffs,
      history: [{ message: `${compliant}; ${message}` }],
    })),
  };
}

/** A script's `diffs` stand for what a release would do, of a waiting replica or of a next revision. */
function previewFor(replica: Policy, { compliant, failed, message, diffs }: Report): PolicyStatus['preview'] {
  const { next } = receiptOf(replica.metadata) ?? {};
  if (!next && !isWaiting(replica)) return undefined;
  const revision = next?.revision ?? replica.metadata.annotations?.[ANNOTATIONS.revision] ?? '';
  const [first] = replica.spec['policy-templates'];
  const template = (first?.objectDefinition.metadata as { name?: string } | undefined)?.name;
  if (diffs) return { revision, forecasts: diffs.map((diff) => ({ effect: 'Update', template, ...diff })) };
  if (!next && compliant === 'Compliant') return { revision, forecasts: [] };
  const reason = (!next && message) || 'a simulated cluster evaluates nothing';
  return { revision, forecasts: [{ effect: failed && !next ? 'Fails' : 'Unknown', template, reason }] };
}

function rolloutStatusFor(replica: Policy, { compliant, failed }: Report): PolicyStatus['rolloutStatus'] {
  if (failed) return 'Failed';
  if (isWaiting(replica)) return 'ToApply';
  return compliant === 'Compliant' || !remediates(replica.spec) ? 'Succeeded' : 'Progressing';
}

function isAddedByHub(annotation: string): boolean {
  const added: string[] = [ANNOTATIONS.lastReplicated, ANNOTATIONS.argoCompareOptions];
  return added.includes(annotation) || annotation.startsWith('tranche.dev/');
}
