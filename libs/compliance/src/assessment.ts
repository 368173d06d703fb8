import { hasOldStatus, isKind, KINDS, type KubeObject } from '#api';
import { recordedDiff } from './comparison/diff.js';
import { metadataProblem } from './comparison/metadata.js';
import { changesNothing, hasStatus, matches, statusMatches, withWantedStatus } from './comparison/objects.js';
import { field } from './comparison/fields.js';
import {
  describeSubject,
  OUTCOMES,
  UPDATE_ERROR,
  violation,
  type Finding,
  type Outcome,
} from './findings.js';
import { isRefusal, type ClusterReader, type Refusal } from './port.js';
import { rehearse, type Rehearsal } from './rehearsal.js';
import { serverText } from './secrecy.js';
import type { Target } from './targets/target.js';

/** The write that would put an object right. */
export type Remedy =
  | { verb: 'create' }
  | { verb: 'delete'; live: KubeObject }
  | ({ verb: 'update'; live: KubeObject } & Rehearsal);

export interface Assessment {
  finding: Finding;
  remedy?: Remedy;
}

export function findingFor(target: Target, outcome: Outcome, live = target.live): Finding {
  const { resource, namespace, name, secrecy } = target;
  return { outcome, subject: { resource, namespace, name }, live, sensitive: secrecy !== 'none' };
}

/** Judges one named object. It can only read, so it is all that inform ever runs. */
export async function assess(target: Target, reader: ClusterReader): Promise<Assessment> {
  const { live } = target;
  if (target.entry.type === 'mustnothave') {
    if (!live) return { finding: findingFor(target, OUTCOMES.missingAsExpected) };
    if (live.metadata.deletionTimestamp) return { finding: stillTerminating(target, live) };
    return { finding: findingFor(target, OUTCOMES.found), remedy: { verb: 'delete', live } };
  }
  if (!live) return { finding: findingFor(target, OUTCOMES.notFound), remedy: { verb: 'create' } };

  const problem = metadataProblem(target, live, target.secrecy === 'anywhere');
  if (problem) return { finding: cannotUpdate(target, problem) };
  if (matches(target, live, 'nothing')) return { finding: judgeStatus(target, live, OUTCOMES.asSpecified) };
  return assessByDryRun(target, live, reader);
}

async function assessByDryRun(target: Target, live: KubeObject, reader: ClusterReader): Promise<Assessment> {
  let rehearsal: Rehearsal;
  try {
    rehearsal = await rehearse(target, live, reader);
  } catch (error) {
    if (!isRefusal(error) || isStale(error, target)) throw error;
    return { finding: updateRefused(target, error) };
  }
  const { merged, reply } = rehearsal;
  if (reply && changesNothing(target, live, reply)) {
    const finding = judgeStatus(target, live, OUTCOMES.asSpecified);
    return { finding: { ...finding, matchesAfterDryRun: finding.outcome.compliant || undefined } };
  }
  return {
    finding: mismatch(target, live, reply ?? merged),
    remedy: { verb: 'update', live, ...rehearsal },
  };
}

/** Whether a refusal means only that the object is no longer as it was read. */
export function isStale(error: unknown, { live }: Target): boolean {
  return live ? isRefusal(error, 'Conflict', 'NotFound') : isRefusal(error, 'AlreadyExists');
}

/** For an object that is right in all else: `status` is compared, but no write can change it. */
export function judgeStatus(target: Target, live: KubeObject, success: Outcome): Finding {
  if (!statusMatches(target, live)) return mismatch(target, live, live);
  return findingFor(target, reliesOnOldStatus(target, live) ? statusBehind(target) : success, live);
}

/** Just after an edit, the status still says that the old spec is healthy. That must not open a gate. */
export function reliesOnOldStatus(target: Target, live: KubeObject): boolean {
  const conditions = field(target.definition.status, 'conditions');
  const named: unknown[] = Array.isArray(conditions) ? conditions.map((each) => field(each, 'type')) : [];
  // A condition that is given with no type may be any of them.
  return hasStatus(target) && hasOldStatus(live, (type) => named.includes(type) || named.includes(undefined));
}

function statusBehind(target: Target): Outcome {
  const text = `${describeSubject(target)} has a status that its controller wrote for an earlier generation`;
  return violation('Resource found but its status is out of date', text);
}

function mismatch(target: Target, live: KubeObject, updated: KubeObject): Finding {
  const { secrecy, entry } = target;
  return {
    ...findingFor(target, OUTCOMES.notAsSpecified, live),
    ...recordedDiff(live, withWantedStatus(target, updated), { secrecy, recordDiff: entry.recordDiff }),
  };
}

/** A violation with a text of its own, whose row still says whether the policy wants the object to exist. */
export function obstructed({ entry }: Target, reason: string, text: string): Outcome {
  const { rowReason } = entry.type === 'mustnothave' ? OUTCOMES.found : OUTCOMES.notAsSpecified;
  return { ...violation(reason, text), rowReason };
}

export function stillTerminating(target: Target, live: KubeObject): Finding {
  // A Namespace has finalizers of its own.
  const own = isKind(live, KINDS.Namespace) ? field(field(live, 'spec'), 'finalizers') : undefined;
  const finalizers = [...(live.metadata.finalizers ?? []), ...(Array.isArray(own) ? own.map(String) : [])];
  const held = finalizers.length > 0 ? `, held by the finalizers [${finalizers.join(', ')}]` : '';
  const text = `${describeSubject(target)} is still terminating${held}`;
  return findingFor(target, obstructed(target, 'Resource is still terminating', text), live);
}

export function updateRefused(target: Target, refusal: Refusal): Finding {
  const text = serverText(refusal, target.secrecy);
  return cannotUpdate(target, `Error updating the object \`${target.name}\`, the error is \`${text}\``);
}

export function cannotUpdate(target: Target, message: string): Finding {
  const finding = findingFor(target, violation(UPDATE_ERROR, message));
  return { ...finding, before: OUTCOMES.notAsSpecified, refused: true };
}
