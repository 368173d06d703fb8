import { isDeepStrictEqual } from 'node:util';
import type { Version } from '../world/manifests.js';

/** The mark of a copy with no templates, which a staged removal releases. */
export const EMPTY = 'empty';

export type Verdict = 'Compliant' | 'NonCompliant' | 'Pending' | 'Failed';

/** One state of a replica, read as the contract describes it. */
export interface Replica {
  /** The version's name, and after it what hub templates read. */
  mark: string;
  version: Version | undefined;
  revision: string;
  stamp: string;
  waiting: boolean;
  /** An agent that follows it changes its cluster. */
  acts: boolean;
  removal: { prune: boolean } | undefined;
  /** The revisions that the agent is to undo, if it has leave to undo at all. */
  abandoned: string[] | undefined;
  /** What a fresh report says. */
  says: Verdict | undefined;
  /** Since when it has been released and a success, without a break. */
  succeedsSinceMs: number | undefined;
  /** Its last state before a restore took the report back. The success goes on if the agent counts no break since. */
  unreported?: Replica;
  /** Someone other than the hub wrote it last. */
  byHand: boolean;
  /** The hub that wrote it had been told of all that happened before this time. */
  knownAsOfMs: number;
  object: object;
}

export function readReplica(
  object,
  before: Replica | undefined,
  { versions, nowMs, byHand, knownAsOfMs },
): Replica {
  const { metadata, spec, status } = object;
  const annotations = metadata.annotations ?? {};
  const stamp = stampOf(object);
  const waiting = annotations['tranche.dev/waiting'] === 'true';
  const [first] = objectsOf(object);
  const mark = first ? markOf(first) : EMPTY;
  const isSameWrite = before?.object.spec === spec;
  const removal = isSameWrite ? before.removal : JSON.parse(annotations['tranche.dev/release']).removal;
  const acts =
    !removal && (spec.remediationAction === 'enforce' || (!waiting && first?.kind === 'ConstraintTemplate'));
  const echoed = echoOf(object, stamp);
  const isFresh = status !== undefined && (status.lastReplicated === stamp || echoed !== undefined);
  const says = echoed ?? (isFresh ? verdictOf(status, isJudged(object, acts)) : undefined);
  const succeeds = !waiting && !removal && (acts ? says === 'Compliant' : isFresh && says !== 'Failed');
  const { unreported } = before ?? {};
  const isPutBack = isSameWrite && before.object.status && (!status || isEarlierRow(object, before.object));
  const earlier = unreported && unreported.object.status.breaks === status?.breaks ? unreported : before;
  return {
    mark,
    version: versions.get(mark.split('/')[0]),
    revision: annotations['tranche.dev/revision'],
    stamp,
    waiting,
    acts,
    removal,
    abandoned: isSameWrite
      ? before.abandoned
      : removal
        ? undefined
        : JSON.parse(annotations['tranche.dev/release']).undo,
    says,
    succeedsSinceMs: succeeds ? (earlier?.stamp === stamp && earlier.succeedsSinceMs) || nowMs : undefined,
    unreported: isPutBack ? (unreported ?? before) : undefined,
    byHand: isSameWrite ? before.byHand : byHand,
    knownAsOfMs,
    object,
  };
}

/** Versions of rows begin at 1e14. */
function isEarlierRow(object, than): boolean {
  const [version, later] = [object, than].map(({ metadata }) => Number(metadata.resourceVersion));
  return version >= 1e14 && version < later;
}

export function stampOf({ metadata }): string {
  return metadata.annotations?.['policy.open-cluster-management.io/last-replicated'];
}

/** What OCM's agent has said of this stamp. Its stand-in names, as the event, the stamp that it truly evaluated. */
function echoOf({ spec, status }, stamp: string): Verdict | undefined {
  if (!status?.details || status.lastReplicated) return undefined;
  const newest = spec['policy-templates'].map(
    ({ objectDefinition }) =>
      status.details.find(({ templateMeta }) => templateMeta.name === objectDefinition.metadata.name)
        ?.history[0],
  );
  const isEcho = (entry) => entry?.eventName === stamp && entry.message.includes('[tranche');
  if (newest.length === 0 || !newest.every(isEcho)) return undefined;
  return newest.every(({ message }) => message.startsWith('Compliant')) ? 'Compliant' : 'NonCompliant';
}

/** The names of the templates that would prune if they were deleted. */
export function pruningTemplates({ acts, object }: Replica): string[] {
  return object.spec['policy-templates'].flatMap(({ objectDefinition: { metadata, spec } }) =>
    acts && spec.pruneObjectBehavior ? metadata.name : [],
  );
}

export function isJudged({ spec }, acts: boolean): boolean {
  return acts && (spec.rolloutStrategy?.type ?? 'All') !== 'All';
}

/** For a gate, Degraded is as Failed, and Progressing as NonCompliant. */
function verdictOf({ rolloutStatus, compliant, health }, countsHealth: boolean): Verdict | undefined {
  if (rolloutStatus === 'Failed' || (countsHealth && health === 'Degraded')) return 'Failed';
  return countsHealth && health === 'Progressing' && compliant === 'Compliant' ? 'NonCompliant' : compliant;
}

export function isReleased(replica: Replica | undefined): replica is Replica {
  return replica !== undefined && !replica.waiting && !replica.removal;
}

/** A hub must put its label back before it can see a person's edit. What the replica says is still that person's. */
export function onlyRelabelsAnEdit(replica?: Replica, before?: Replica, written?: Replica): boolean {
  if (!replica || !written || !before?.byHand) return false;
  const contentOf = ({ object: { spec, metadata } }: Replica) => [spec, metadata.annotations];
  return (
    isDeepStrictEqual(contentOf(replica), contentOf(before)) &&
    !isDeepStrictEqual(replica.object.spec, written.object.spec)
  );
}

/** The objects that a replica asks a cluster to have. */
export function objectsOf({ spec }) {
  return spec['policy-templates'].flatMap(
    ({ objectDefinition }) =>
      objectDefinition.spec['object-templates']?.map((entry) => entry.objectDefinition) ??
      // Only the witness is raw, and it asks for nothing.
      (objectDefinition.spec['object-templates-raw'] ? [] : objectDefinition),
  );
}

export function markOf(object): string | undefined {
  return (object?.data ?? object?.spec)?.mark;
}
