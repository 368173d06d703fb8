import { crc32 } from 'node:zlib';
import { ANNOTATIONS, digest, enforces, type Policy, type PolicyStatus } from '#api';
import type { Outcome, Release, Replica } from '#planner';

/** What the write that made a replica recorded on it, as JSON. */
export const RELEASE_ANNOTATION = 'tranche.dev/release';
/** A digest of the hub's annotations. It shows an edit by hand; it is no defence against a forger. */
export const SEAL_ANNOTATION = 'tranche.dev/seal';

export interface StoredRelease extends Release {
  /** A digest of the metadata and strategy that it was written with. */
  shape: string;
  /** A digest of the spec as written, and the generation that this gave it. A higher one is an edit. */
  spec: string;
  generation: number;
  /** The resourceVersion that it replaced, which makes every write's seal a new one. */
  over?: number;
}

/** All that the hub keeps of a replica. It holds no spec, so 10,000 of them are small. */
export interface ReplicaState extends Replica {
  cluster: string;
  /** The root, as `namespace/name`. */
  policy: string;
  uid: string;
  generation: number;
  release?: StoredRelease;
  seal?: string;
  enforces: boolean;
  /** A checksum of its labels and annotations when this seal was first seen. */
  metadata: number;
  /** Someone changed its labels or annotations. */
  relabelled?: boolean;
  /** The root's annotations, as a fresh report echoes them. */
  echoed?: Readonly<Record<string, string>>;
}

const MESSAGE_LENGTH = 240;

export function sealOf(cluster: string, annotations: Readonly<Record<string, string | undefined>>): string {
  const keys = [ANNOTATIONS.revision, ANNOTATIONS.lastReplicated, ANNOTATIONS.waiting, RELEASE_ANNOTATION];
  return digest([cluster, ...keys.map((key) => annotations[key] ?? '')].join('\n')).slice(0, 12);
}

/**
 * @param previous The state of the same object before this change.
 * @param missedChanges It comes from a list, so its report may have changed and changed back unseen.
 */
export function readReplica(
  raw: Policy,
  previous: ReplicaState | undefined,
  nowMs: number,
  missedChanges: boolean,
): ReplicaState {
  const { name, namespace: cluster = '', uid = '', generation = 1, annotations = {} } = raw.metadata;
  const version = Number(raw.metadata.resourceVersion);
  const { seal, release, edited, metadata, relabelled } = readIntegrity(raw, previous);
  const stamp = annotations[ANNOTATIONS.lastReplicated];
  const stampMs = Date.parse(stamp ?? '') || 0;
  const isEnforcing = enforces(raw.spec);
  const { outcome, compliant, message, echoed } = readReport(
    raw.status ?? {},
    edited ? undefined : stamp,
    isEnforcing,
  );
  const now = { outcome, stampMs, release, outcomeAtMs: nowMs, outcomeVersion: version };
  const { outcomeAtMs, outcomeVersion } =
    previous && !missedChanges && isSameStreak(previous, now) ? previous : now;
  // Taking these from the previous state shares the strings.
  const identity = previous ?? { cluster, uid, policy: name.replace('.', '/') };
  return {
    cluster: identity.cluster,
    policy: identity.policy,
    uid: identity.uid,
    generation,
    version,
    revision: annotations[ANNOTATIONS.revision] ?? '',
    stampMs,
    waiting: annotations[ANNOTATIONS.waiting] === 'true',
    enforces: isEnforcing,
    release,
    seal,
    edited,
    metadata,
    relabelled,
    outcome,
    outcomeAtMs,
    outcomeVersion,
    compliant,
    message,
    echoed,
  };
}

type Streak = Pick<ReplicaState, 'outcome' | 'stampMs' | 'release'>;

/** A replica that passes to another rollout starts afresh there. */
function isSameStreak(a: Streak, b: Streak): boolean {
  return a.outcome === b.outcome && a.stampMs === b.stampMs && a.release?.record === b.release?.record;
}

/** Whether the replica is as the hub wrote it. */
function readIntegrity(
  { metadata: { namespace = '', generation = 1, labels, annotations = {} } }: Policy,
  previous: ReplicaState | undefined,
): Pick<ReplicaState, 'seal' | 'release' | 'edited' | 'metadata' | 'relabelled'> {
  const seal = annotations[SEAL_ANNOTATION];
  const sameWrite = previous?.seal === seal ? previous : undefined;
  const release =
    seal === sealOf(namespace, annotations)
      ? (sameWrite?.release ?? (JSON.parse(annotations[RELEASE_ANNOTATION] ?? '') as StoredRelease))
      : undefined;
  const wasOurs = (seal ?? previous?.seal) !== undefined || previous?.edited === true;
  const checksum = crc32(JSON.stringify([labels, annotations]));
  const metadata = sameWrite?.metadata ?? checksum;
  return {
    seal,
    release,
    edited: release ? generation > release.generation : wasOurs,
    metadata,
    relabelled: metadata !== checksum,
  };
}

function readReport(
  status: PolicyStatus,
  stamp: string | undefined,
  isEnforcing: boolean,
): Pick<ReplicaState, 'outcome' | 'compliant' | 'message' | 'echoed'> {
  const { lastReplicated, compliant } = status;
  // OCM's agent sends no stamp. Its report counts for compliance, and never for a gate.
  if (lastReplicated === undefined) return { outcome: 'Unreported', compliant, message: complaint(status) };
  if (lastReplicated !== stamp) return { outcome: 'Unreported' };
  return {
    outcome: outcomeOf(status, isEnforcing),
    compliant,
    message: complaint(status),
    echoed: shared(status.annotations),
  };
}

function outcomeOf({ rolloutStatus, compliant }: PolicyStatus, isEnforcing: boolean): Outcome {
  if (rolloutStatus === 'Failed') return 'Failed';
  if (!isEnforcing || compliant === 'Compliant') return 'Succeeded';
  return compliant ?? 'Pending';
}

/** The newest message of the first template that is not Compliant, on one line. */
function complaint({ details }: PolicyStatus): string | undefined {
  const message = details?.find(({ compliant }) => compliant !== 'Compliant')?.history?.[0]?.message;
  if (!message) return undefined;
  const line = message.slice(0, MESSAGE_LENGTH).replace(/\s+/g, ' ');
  // A slice would keep the whole message alive. Going through a buffer copies it, and mends a split surrogate.
  return Buffer.from(message.length > MESSAGE_LENGTH ? `${line}...` : line).toString();
}

const echoes = new Map<string, Record<string, string>>();

/** A fleet echoes the same few maps, so they are kept once. */
function shared(annotations: Record<string, string> | undefined): Record<string, string> | undefined {
  if (!annotations) return undefined;
  const key = JSON.stringify(annotations);
  if (!echoes.has(key)) {
    if (echoes.size >= 1000) echoes.clear();
    echoes.set(key, annotations);
  }
  return echoes.get(key);
}
