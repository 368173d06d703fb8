import type { Write } from '#planner';
import { specBytes } from '#replica';
import { amendedAnnotations, buildReplica, copyOf, droppedObjects, heldObjects, nextOf } from '#targeting';
import type { Amendment, ReplicaOrder, ReplicaState } from '#targeting';
import type { LastGood } from './last-good.js';
import type { RolloutMemory } from './memory.js';
import type { Planned } from './planning.js';
import type { Ports } from './ports.js';
import type { Removals } from './removals.js';
import type { Reservations } from './reservations.js';
import { failedAs, StoreError } from './store-error.js';
import { isSameVersion } from './transport.js';
import { ReleaseRefused, SLICE_MS, type ClusterWrite, type WriteSlices } from './write-slices.js';

const SHORTEST_SLICE_MS = 250;

/** Carries out a plan's writes and removals, a slice at a time. */
export class ReplicaWriter {
  constructor(
    private readonly ports: Ports,
    private readonly slices: WriteSlices,
    private readonly removals: Removals,
    private readonly reservations: Reservations,
    private readonly lastGood: LastGood,
  ) {}

  /** Whether the plan has anything to write that is not waiting out a failure. */
  hasWork({ plan }: Planned, { failures }: RolloutMemory): boolean {
    const nowMs = this.ports.clock.now();
    return (
      plan.writes.some(({ cluster }) => failures.isDue(cluster.name, nowMs)) ||
      plan.removals.some(({ cluster }) => failures.isDue(cluster, nowMs))
    );
  }

  async apply(planned: Planned, memory: RolloutMemory, signal: AbortSignal): Promise<void> {
    const { clock } = this.ports;
    const { wakeAtMs, validUntilMs } = planned.plan;
    const nowMs = clock.now();
    const untilMs = Math.min(nowMs + SLICE_MS, Math.max(wakeAtMs, nowMs + SHORTEST_SLICE_MS), validUntilMs);
    const mayGoOn = (): boolean => !memory.interrupted && clock.now() < untilMs;
    const { namespace, members } = planned.content.rollout;
    const bytes = Math.max(0, ...members.map(({ root }) => specBytes(root.spec)));
    const writes = this.#tasks(planned, memory, signal);
    await this.slices.run({ namespace, bytes, writes }, memory.failures, mayGoOn, signal);
  }

  *#tasks(planned: Planned, memory: RolloutMemory, signal: AbortSignal): Generator<ClusterWrite> {
    const { writes, removals } = planned.plan;
    for (let from = 0, to = 0; from < writes.length; from = to) {
      const { cluster } = writes[from] as Write;
      while (writes[to]?.cluster === cluster) to++;
      const inOrder = writes.slice(from, to);
      yield {
        cluster: cluster.name,
        run: async () => {
          for (const write of inOrder) await this.#write(write, planned, memory, signal);
        },
      };
    }
    const { rollout, members } = planned.content;
    for (const { policy, cluster, cause, staged } of removals) {
      const replica = this.ports.transport.of(`${rollout.namespace}/${policy}`).get(cluster);
      const root = members.get(policy)?.source.root;
      if (replica) yield this.removals.begin(replica, { cause, root, emptied: staged !== undefined }, signal);
    }
  }

  async #write(write: Write, planned: Planned, memory: RolloutMemory, signal: AbortSignal): Promise<void> {
    const { cluster, slot } = write;
    const { namespace, owner } = planned.content.rollout;
    const policy = `${namespace}/${slot.policy}`;
    const member = planned.content.members.get(slot.policy);
    if (!member) throw new Error(`policy ${policy} is no member of its rollout`);
    const refusal = write.action === 'Release' ? whyNotRelease(write, planned) : undefined;
    if (refusal !== undefined) throw new ReleaseRefused(refusal);
    if (write.action === 'Release') await this.removals.confirmDeparture(cluster.name, slot.removes, signal);
    const copy = copyOf(write);
    const content = await copy.content();
    const held = (): ReplicaState | undefined =>
      this.ports.transport.of(policy).get(cluster.name) ??
      this.ports.transport.removing(policy).get(cluster.name);
    const before = held();
    // A cluster whose replica was lost may still have what any earlier revision made.
    const objects = before ? heldObjects(before) : await this.lastGood.prunable(planned.basis, slot.policy);
    const dropped = droppedObjects(objects, content.spec);
    const reserved =
      dropped.length > 0
        ? await this.reservations.of(before ?? { policy, cluster: cluster.name }, dropped)
        : undefined;
    const current = held();
    if (!stillApplies(write, current)) throw new StoreError('Conflict', 'the replica changed after the plan');
    const stampMs = Math.max(this.ports.clock.now(), planned.plan.earliestStampMs);
    const order = {
      write,
      root: member.source.root,
      dropped,
      reserved,
      copy,
      content,
      strategy: owner.spec.rolloutStrategy,
      current,
      stampMs,
    };
    if (current && write.action === 'Preview') return this.#setNext(current, nextOf(order), signal);
    if (current && write.action === 'EndPreview') return this.#setNext(current, null, signal);
    await this.#replace(order, signal);
    if (write.action === 'Release') memory.unreported.add(cluster.name);
  }

  async #replace(order: ReplicaOrder, signal: AbortSignal): Promise<void> {
    try {
      await this.ports.transport.write(buildReplica(order), signal);
    } catch (error) {
      throw order.write.action === 'Release' && failedAs(error, 'Refused')
        ? new ReleaseRefused(error.message)
        : error;
    }
  }

  /** The spec and the stamp stay, so the cluster goes on enforcing what it has. */
  async #setNext(current: ReplicaState, next: Amendment['next'], signal: AbortSignal): Promise<void> {
    const amendment = { next, reserved: current.release?.reserved ?? [] };
    try {
      await this.ports.transport.amend(
        current,
        amendedAnnotations(current, amendment, this.ports.clock.now()),
        signal,
      );
    } catch (error) {
      // It may be too large only together with the replica's own annotations, or its report.
      if (!next?.packed || !failedAs(error, 'Refused')) throw error;
      await this.#setNext(current, { ...next, packed: undefined }, signal);
    }
  }
}

function whyNotRelease({ slot }: Write, { unprotected, plan }: Planned): string | undefined {
  if (unprotected && slot.enforces && !plan.restoring) return unprotected;
  // Told of a fault, OCM's agent would delete every template of the policy, and with them Gatekeeper's constraints.
  return slot.agent === 'OCM' && slot.replica?.waiting === false ? slot.error : undefined;
}

/** A report that came after the plan changes nothing, unless the write was decided on for the lack of one. */
function stillApplies({ action, slot }: Write, current: ReplicaState | undefined): boolean {
  const planned = slot.replica as ReplicaState | undefined;
  if (isSameVersion(planned, current) || (!planned && current?.removal)) return true;
  const recalls = action === 'Hold' && planned?.revision === slot.revision;
  return (
    !recalls &&
    planned?.uid === current?.uid &&
    planned?.seal === current?.seal &&
    planned?.edited === current?.edited
  );
}
