import { judgesHealth, printable, type Health, type Policy, type PolicyStatus } from '#api';
import { can, UNDERWAY_MARK, type PlainStatus } from '#protocol';
import type { Replica, ReplicaOutcome } from '#planner';

/** What a replica's report comes to for its rollout. */
export type Verdict = Pick<
  Replica,
  | 'outcome'
  | 'silence'
  | 'breaks'
  | 'compliant'
  | 'message'
  | 'template'
  | 'health'
  | 'healthMessage'
  | 'leftovers'
> & { echoed?: Record<string, string> };

const MESSAGE_LENGTH = 240;
/** It names the template, the object, the pod and the cause. */
const HEALTH_MESSAGE_LENGTH = 480;

/** @param stamp The one that a fresh report bears. */
export function readVerdict(
  { spec, status = {} }: Policy & { status?: PlainStatus },
  stamp: string | undefined,
  isEnforcing: boolean,
): Verdict {
  const { lastReplicated, compliant, echo } = status;
  // A report that shows no stamp counts for compliance, and never for a gate.
  if (lastReplicated === undefined) return { outcome: 'Unreported', compliant, ...whyNotFresh(status) };
  if (lastReplicated !== stamp) return { outcome: 'Unreported' };
  // A witness is asked about health only where it counts, and OCM's CRD drops the strategy that would say so.
  const health = isEnforcing && (echo ?? judgesHealth(spec.rolloutStrategy)) ? status.health : undefined;
  const unwell = health !== undefined && health !== 'Healthy';
  const healthMessage = unwell ? oneLine(status.healthMessage ?? health, HEALTH_MESSAGE_LENGTH) : undefined;
  const isTheCause = health === 'Degraded' || (unwell && compliant === 'Compliant');
  return {
    outcome: outcomeOf(status, isEnforcing, health),
    // An agent that says what it is counts its breaks, and leaves out a 0.
    breaks: echo ? undefined : (status.breaks ?? (status.agent && 0)),
    compliant,
    ...(isTheCause ? { message: healthMessage } : complaint(status)),
    health,
    healthMessage,
    leftovers: status.leftovers?.length,
    echoed: status.annotations,
  };
}

/** An agent that judges no health is taken at its word on compliance. Status says that it lacks this protection. */
function outcomeOf(status: PolicyStatus, isEnforcing: boolean, health?: Health): ReplicaOutcome {
  const { rolloutStatus, compliant, agent } = status;
  if (rolloutStatus === 'Failed' || health === 'Degraded') return 'Failed';
  if (!isEnforcing) return 'Succeeded';
  if (compliant !== 'Compliant') return compliant ?? 'Pending';
  // An operator is Compliant while its old version runs. Where health is off, only this tells of the upgrade.
  const isUnderway = rolloutStatus === 'Progressing' && !status.health && can(agent, 'operators');
  return health === 'Progressing' || isUnderway ? 'NotYetHealthy' : 'Succeeded';
}

function whyNotFresh(status: PlainStatus): Pick<Verdict, 'silence' | 'message' | 'template'> {
  const { message, template } = status.echo?.silence ?? {};
  if (message === undefined) return complaint(status);
  return {
    silence: oneLine(message, MESSAGE_LENGTH),
    template: template && oneLine(template, MESSAGE_LENGTH),
  };
}

/** The newest message of the first template at fault. One that is Pending only waits for that. */
function complaint({ details = [] }: PolicyStatus): Pick<Verdict, 'message' | 'template'> {
  const detail =
    details.find(({ compliant }) => compliant === 'NonCompliant') ??
    details.find(({ compliant }) => compliant !== 'Compliant') ??
    details.find(({ history }) => history?.[0]?.message?.includes(UNDERWAY_MARK));
  const message = detail?.history?.[0]?.message;
  const name = detail?.templateMeta?.name;
  return {
    message: message ? oneLine(message, MESSAGE_LENGTH) : undefined,
    template: name ? oneLine(name, MESSAGE_LENGTH) : undefined,
  };
}

function oneLine(text: string, maxLength: number): string {
  // A slice would keep the whole message alive. Going through a buffer copies it.
  return Buffer.from(printable(text.slice(0, 2 * maxLength).replace(/\s+/g, ' '), maxLength)).toString();
}
