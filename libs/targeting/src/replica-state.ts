import { crc32 } from 'node:zlib';
import { actsOnDelivery, ANNOTATIONS, digest, enforces, isTracked, remediates } from '#api';
import type { ObjectMeta, Policy, PolicySpec, PolicyStatus } from '#api';
import type { Replica } from '#planner';
import {
  can,
  plainReplica,
  receiptOf,
  SEAL_ANNOTATION,
  sealOf,
  type AgentProfile,
  type PlainStatus,
  type Receipt,
} from '#protocol';
import { prunableMarks } from './prunable.js';
import { exposureOf, mayPrune, type Exposure } from './ocm/hazards.js';
import { readVerdict } from './verdict.js';

/** All that the hub keeps of a replica. It holds no spec, so 10,000 of them are small. */
export interface ReplicaState extends Replica {
  cluster: string;
  /** The root, as `namespace/name`. */
  policy: string;
  uid: string;
  generation: number;
  release?: Receipt;
  seal?: string;
  enforces: boolean;
  /** A checksum of its labels and annotations when this seal was first seen. */
  metadata: number;
  /** Someone changed its labels or annotations. */
  relabelled?: boolean;
  /** It has a GitOps tool's tracking metadata, so that tool may prune it. */
  tracked?: boolean;
  /** The root's annotations, as a fresh report echoes them. */
  echoed?: Readonly<Record<string, string>>;
  /** When its cluster last recorded a new result for any template, by the cluster's clock. */
  recordedAtMs?: number;
  /** The agent behind its report, fresh or not. Undefined if it has none. */
  agent?: AgentProfile;
  /** Its removal is stated, and is `done` once the agent has acknowledged that. */
  removal?: { prune: boolean; done: boolean };
  /** The marks of the objects that it would prune; see `NamedObject`. */
  prunable: readonly string[];
  /** It is a copy, as from a backup, of the object that a hub wrote. */
  restored: boolean;
  exposure?: Exposure;
  /** OCM's agent has refused a template for its token. */
  refusesTokens?: boolean;
}

/** A hub's write is dated by the server within this long of its stamp. A restored copy is dated later. */
const CREATION_SLACK_MS = 2000;
const OLDEST_AGENT: AgentProfile = { version: '', capabilities: [] };

/**
 * @param previous The state of the same object before this change.
 * @param missedChanges It comes from a list, so its report may have changed and changed back unseen.
 */
export function readReplica(
  stored: Policy,
  previous: ReplicaState | undefined,
  nowMs: number,
  missedChanges: boolean,
): ReplicaState {
  const raw = plainReplica(stored);
  const { name, namespace: cluster = '', uid = '', generation = 1, annotations = {} } = raw.metadata;
  const version = Number(raw.metadata.resourceVersion);
  const { seal, release, edited, metadata, relabelled } = readIntegrity(raw, previous);
  const stamp = annotations[ANNOTATIONS.lastReplicated];
  const stampMs = Date.parse(stamp ?? '') || 0;
  const isEnforcing = enforces(raw.spec);
  const waiting = annotations[ANNOTATIONS.waiting] === 'true';
  const { prunes, delivered } = readInForce(raw.spec, waiting, release, edited);
  const verdict = readVerdict(raw, edited ? undefined : stamp, isEnforcing);
  const { outcome, breaks } = verdict;
  const now = { outcome, breaks, stampMs, release, outcomeAtMs: nowMs, outcomeVersion: version };
  const { outcomeAtMs, outcomeVersion } =
    previous && !missedChanges && isSameStreak(previous, now) ? previous : now;
  const agent = agentOf(raw.status);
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
    waiting,
    enforces: isEnforcing,
    prunes,
    delivered,
    release,
    seal,
    edited,
    metadata,
    relabelled,
    tracked: isTracked(raw.metadata),
    outcome,
    outcomeAtMs,
    outcomeVersion,
    breaks,
    compliant: verdict.compliant,
    message: verdict.message,
    silence: verdict.silence,
    template: verdict.template,
    health: verdict.health,
    healthMessage: verdict.healthMessage,
    recordedAtMs: recordedAtMs(raw.status),
    echoed: shared(verdict.echoed),
    agent,
    undoes: can(agent, 'undo'),
    previews: can(agent, 'preview'),
    nextRound: release?.next?.round,
    leftovers: verdict.leftovers,
    removal: release?.removal && { ...release.removal, done: isAcknowledged(raw.status, stamp) },
    ...(previous?.generation === generation && previous.seal === seal
      ? { prunable: previous.prunable, exposure: previous.exposure }
      : { prunable: shared(prunableMarks(raw.spec)), exposure: shared(exposureOf(raw.spec, !!prunes)) }),
    ...readAsking(raw.status, release),
    restored: isRestored(raw.metadata, release, stampMs),
  };
}

function readAsking(
  status: PlainStatus | undefined,
  release: Receipt | undefined,
): Pick<ReplicaState, 'received' | 'needsAsking' | 'confirmedAtMs' | 'refusesTokens'> | undefined {
  if (!status?.echo) return undefined;
  const { echo, refusesTokens } = status;
  return {
    received: echo.received,
    needsAsking: echo.needsAsking,
    confirmedAtMs: echo.confirmed && release?.askedAtMs,
    refusesTokens,
  };
}

/** What the cluster was last released. A spec that someone edited, or that 0.1.0 set waiting, is taken to prune. */
function readInForce(
  spec: PolicySpec,
  waiting: boolean,
  release: Receipt | undefined,
  edited: boolean | undefined,
): Pick<ReplicaState, 'prunes' | 'delivered'> {
  const asksToPrune = spec['policy-templates'].some(mayPrune);
  if (edited) return { prunes: true };
  if (!waiting) return { prunes: asksToPrune && remediates(spec), delivered: deliveryDigest(spec) };
  return { prunes: release?.cause ? release.prunes : asksToPrune, delivered: release?.delivered };
}

/** Of the templates that act on delivery, if there are any. */
export function deliveryDigest(spec: PolicySpec): string | undefined {
  const templates = spec['policy-templates'].filter(actsOnDelivery);
  return templates.length > 0 ? digest(templates).slice(0, 12) : undefined;
}

type Streak = Pick<ReplicaState, 'outcome' | 'breaks' | 'stampMs' | 'release'>;

/** A replica that passes to another rollout starts afresh there. */
function isSameStreak(a: Streak, b: Streak): boolean {
  return (
    a.outcome === b.outcome &&
    a.breaks === b.breaks &&
    a.stampMs === b.stampMs &&
    a.release?.record === b.release?.record
  );
}

/** Whether the replica is as the hub wrote it. */
function readIntegrity(
  { metadata: { name, namespace = '', generation = 1, labels, annotations = {} } }: Policy,
  previous: ReplicaState | undefined,
): Pick<ReplicaState, 'seal' | 'release' | 'edited' | 'metadata' | 'relabelled'> {
  const seal = annotations[SEAL_ANNOTATION];
  const sameWrite = previous?.seal === seal ? previous : undefined;
  const isKnown = sameWrite?.release && seal === sealOf(namespace, annotations);
  const release = isKnown ? sameWrite.release : receiptOf({ name, namespace, annotations });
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

function recordedAtMs({ details = [] }: PolicyStatus = {}): number | undefined {
  const times = details.map(({ history }) => Date.parse(history?.[0]?.lastTimestamp ?? '') || 0);
  return Math.max(0, ...times) || undefined;
}

function agentOf({ agent, compliant }: PolicyStatus = {}): AgentProfile | undefined {
  return shared(agent) ?? (compliant && OLDEST_AGENT);
}

function isAcknowledged(status: PolicyStatus | undefined, stamp: string | undefined): boolean {
  return status?.removed === true && status.lastReplicated === stamp;
}

function isRestored(
  { uid, creationTimestamp = '' }: ObjectMeta,
  receipt: Receipt | undefined,
  stampMs: number,
): boolean {
  // The write that creates a replica cannot know its UID.
  return receipt?.uid === undefined
    ? !(Date.parse(creationTimestamp) <= stampMs + CREATION_SLACK_MS)
    : receipt.uid !== uid;
}

const kept = new Map<string, unknown>();

/** A fleet repeats the same few values, so each is kept once. */
function shared<T>(value: T): T {
  if (value === undefined) return value;
  const key = JSON.stringify(value);
  if (!kept.has(key)) {
    if (kept.size >= 1000) kept.clear();
    kept.set(key, value);
  }
  return kept.get(key) as T;
}
