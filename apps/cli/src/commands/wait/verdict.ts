import {
  rolloutName,
  rolloutOwner,
  type Policy,
  type PolicyRollout,
  type PolicySet,
  type RolloutInput,
  type RolloutOrders,
  type RolloutReason,
  type RolloutRecord,
} from '#api';
import { newSkips } from '#planner/incidents';
import { isPending } from '#steering';
import { formatName, type Subject } from '../../names.js';

export interface Verdict {
  state: 'done' | 'failed' | 'waiting';
  message: string;
}

export interface Annotation {
  key: string;
  value: string;
}

/** Live reads in one namespace of the hub. */
export interface HubReader {
  policy(name: string): Promise<Policy | undefined>;
  policySet(name: string): Promise<PolicySet | undefined>;
  rollout(name: string): Promise<PolicyRollout | undefined>;
  inputsAreCurrent(inputs: RolloutInput[]): Promise<boolean>;
  /** Why the FleetStrategy now in force is refused, or the empty string. Undefined if the user cannot tell. */
  fleetProblem(owners: (Policy | PolicySet)[], record: RolloutRecord): Promise<string | undefined>;
}

/** Failures that nothing but a person ends. After the others, clusters may yet recover. */
const FINAL: ReadonlySet<RolloutReason> = new Set([
  'Halted',
  'RollingBack',
  'RolledBack',
  'RollbackFailed',
  'InvalidStrategy',
  'NonePassed',
]);

/** Where the rollout of what the hub holds now stands. A record of anything earlier counts for nothing. */
export async function verdictOn(
  hub: HubReader,
  subject: Subject,
  annotations: Annotation[],
): Promise<Verdict> {
  const name = formatName(subject);
  const live = await readLive(hub, subject);
  if (typeof live === 'string') return waiting(live);
  const policies = live.policies.filter((policy) => live.set === undefined || !policy.spec.disabled);

  // Until the annotation is on the hub, the rollout in view is of an earlier change, even if it has halted.
  const absent = annotations.find((wanted) => !policies.some((policy) => carries(policy, wanted)));
  if (absent) return waiting(`${name} is not annotated ${absent.key}=${absent.value} yet`);

  const verdict = await (live.set && !live.set.spec.rolloutStrategy
    ? ofMembers(hub, name, policies)
    : ofRollout(hub, subject, live));
  if (verdict.state !== 'done') return verdict;
  for (const { key, value } of annotations) {
    const behind = policies.find(
      (policy) => carries(policy, { key, value }) && policy.status?.annotations?.[key] !== value,
    );
    if (behind) return waiting(`${behind.metadata.name}: not every cluster echoes ${key}=${value} yet`);
  }
  return verdict;
}

interface Live {
  set?: PolicySet;
  policies: Policy[];
}

/** The policy, or the set and its members; or else what is missing. */
async function readLive(hub: HubReader, subject: Subject): Promise<Live | string> {
  const set = subject.kind === 'PolicySet' ? await hub.policySet(subject.name) : undefined;
  if (subject.kind === 'PolicySet' && !set) return `${formatName(subject)} does not exist yet`;
  const names = [...new Set(set?.spec.policies ?? [subject.name])];
  const policies = await Promise.all(names.map((name) => hub.policy(name)));
  const missing = names[policies.indexOf(undefined)];
  if (missing !== undefined) return `Policy ${missing} does not exist yet`;
  return { set, policies: policies.filter((policy) => policy !== undefined) };
}

async function ofMembers(hub: HubReader, name: string, policies: Policy[]): Promise<Verdict> {
  const verdicts = await Promise.all(
    policies.map((policy) =>
      ofRollout(hub, { kind: 'Policy', name: policy.metadata.name }, { policies: [policy] }),
    ),
  );
  if (verdicts.length === 0) return waiting(`${name} has no enabled member`);
  return worst(verdicts) ?? { state: 'done', message: `${name}: every member has Succeeded` };
}

async function ofRollout(hub: HubReader, subject: Subject, live: Live): Promise<Verdict> {
  const name = formatName(subject);
  const { spec: orders = {}, status: record } =
    (await hub.rollout(rolloutName(subject.kind, subject.name))) ?? {};
  const behind = waiting(`${name}: the hub has not yet taken up the latest change`);
  const owners = [...(live.set ? [live.set] : []), ...live.policies];
  const isSeen = ({ metadata }: Policy | PolicySet): boolean =>
    record?.owners.some(
      ({ uid, generation }) => uid === metadata.uid && generation === metadata.generation,
    ) ?? false;
  if (!record || !owners.every(isSeen)) return behind;

  const message = `${name}: ${record.message}`;
  const governed = record.reason === 'GovernedBySet';
  let own = waiting(message);
  if (record.rolloutStatus === 'Succeeded' || governed) own = { state: 'done', message };
  if (FINAL.has(record.reason)) own = { state: 'failed', message };
  if (awaitsOrder(orders, record)) return behind;
  if (own.state !== 'waiting' && !(await hub.inputsAreCurrent(record.inputs ?? []))) return behind;
  if (await predatesFleetStrategy(hub, owners, record)) return behind;

  const sets = await Promise.all((record.governedBy ?? []).map((set) => ofGoverningSet(hub, set)));
  return worst([own, ...sets]) ?? (governed ? sets[0] : undefined) ?? own;
}

/** An edit of a FleetStrategy reopens no rollout and clears no halt. Only breaking or mending it changes an end. */
async function predatesFleetStrategy(
  hub: HubReader,
  owners: (Policy | PolicySet)[],
  record: RolloutRecord,
): Promise<boolean> {
  const blamesFleet =
    record.reason === 'InvalidStrategy' &&
    record.message.includes(`FleetStrategy ${record.fleetStrategy?.name}: `);
  if (!blamesFleet && record.rolloutStatus !== 'Succeeded') return false;
  const problem = await hub.fleetProblem(owners, record);
  return problem !== undefined && blamesFleet !== (problem !== '');
}

/** A retry or a skip may clear a halt, and a rollback ends a success. */
function awaitsOrder(orders: RolloutOrders, record: RolloutRecord): boolean {
  if (isPending({ orders, record }, 'retry') || isPending({ orders, record }, 'rollback')) return true;
  return record.reason === 'Halted' && newSkips(orders, record).length > 0;
}

async function ofGoverningSet(hub: HubReader, rollout: string): Promise<Verdict> {
  const subject = { kind: 'PolicySet', name: rolloutOwner(rollout)?.name ?? rollout } as const;
  const live = await readLive(hub, subject);
  return typeof live === 'string' ? waiting(live) : ofRollout(hub, subject, live);
}

/** Undefined if all are done. */
function worst(verdicts: Verdict[]): Verdict | undefined {
  return (
    verdicts.find(({ state }) => state === 'failed') ?? verdicts.find(({ state }) => state === 'waiting')
  );
}

function carries({ metadata }: Policy, { key, value }: Annotation): boolean {
  return metadata.annotations?.[key] === value;
}

function waiting(message: string): Verdict {
  return { state: 'waiting', message };
}
