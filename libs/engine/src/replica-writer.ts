import { backoffMs } from '#scheduling';
import type { Write } from '#planner';
import { buildReplica, type ReplicaState } from '#targeting';
import type { RolloutMemory } from './memory.js';
import type { Planned } from './planning.js';
import type { Ports } from './ports.js';
import { failedAs, StoreError } from './store-error.js';

/** A pass writes for this long at most, and then plans again, so no decision is acted on once it is old. */
const SLICE_MS = 2000;
const SHORTEST_SLICE_MS = 250;
/** Requests in flight, shared out among the rollouts that are writing. More would only queue at the server. */
const IN_FLIGHT = 32;
const LEAST_IN_FLIGHT = 4;
const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 30_000;
const WARN_EVERY_MS = 10_000;

type Task = { cluster: string; run(): Promise<void> };

/** Carries out a plan's writes and removals, a slice at a time. */
export class ReplicaWriter {
  #warnedAtMs = -Infinity;
  #writers = 0;

  constructor(private readonly ports: Ports) {}

  /** How many rollouts are being written now. */
  get busy(): number {
    return this.#writers;
  }

  /** Whether the plan has anything to write that is not waiting out a failure. */
  hasWork({ plan }: Planned, memory: RolloutMemory): boolean {
    const nowMs = this.ports.clock.now();
    return (
      plan.writes.some(({ target }) => isDue(memory, target.name, nowMs)) ||
      plan.removals.some((name) => isDue(memory, name, nowMs))
    );
  }

  async apply(planned: Planned, memory: RolloutMemory, signal: AbortSignal): Promise<void> {
    const { wakeAtMs, validUntilMs } = planned.plan;
    const nowMs = this.ports.clock.now();
    const untilMs = Math.min(nowMs + SLICE_MS, Math.max(wakeAtMs, nowMs + SHORTEST_SLICE_MS), validUntilMs);
    await this.#run(
      this.#tasks(planned, memory, signal),
      memory,
      () => !memory.interrupted && this.ports.clock.now() < untilMs,
      signal,
    );
  }

  /** Removes every replica of a root that is gone. */
  async removeAll(policy: string, memory: RolloutMemory, signal: AbortSignal): Promise<void> {
    const untilMs = this.ports.clock.now() + SLICE_MS;
    const tasks = [...this.ports.transport.of(policy).values()].map((replica) =>
      this.#removal(replica, signal),
    );
    await this.#run(
      tasks.values(),
      memory,
      () => !memory.interrupted && this.ports.clock.now() < untilMs,
      signal,
    );
  }

  *#tasks(planned: Planned, memory: RolloutMemory, signal: AbortSignal): Generator<Task> {
    const { writes, removals } = planned.plan;
    for (let from = 0, to = 0; from < writes.length; from = to) {
      const { target } = writes[from] as Write;
      while (writes[to]?.target === target) to++;
      const inOrder = writes.slice(from, to);
      yield {
        cluster: target.name,
        run: async () => {
          for (const write of inOrder) await this.#write(write, planned, memory, signal);
        },
      };
    }
    const { namespace, owner } = planned.content.rollout;
    for (const cluster of removals) {
      const replica = this.ports.transport.of(`${namespace}/${owner.metadata.name}`).get(cluster);
      if (replica) yield this.#removal(replica, signal);
    }
  }

  #removal(replica: ReplicaState, signal: AbortSignal): Task {
    return { cluster: replica.cluster, run: () => this.ports.transport.delete(replica, signal) };
  }

  async #run(
    tasks: Iterator<Task>,
    memory: RolloutMemory,
    mayGoOn: () => boolean,
    signal: AbortSignal,
  ): Promise<void> {
    let outages = 0;
    const share = (): number => Math.max(LEAST_IN_FLIGHT, IN_FLIGHT / this.#writers);
    const work = async (worker: number): Promise<void> => {
      // When the server is down, the rest of the fleet need not find that out too.
      while (worker < share() && mayGoOn() && !signal.aborted && outages < IN_FLIGHT) {
        const next = tasks.next();
        if (next.done) return;
        const task = next.value;
        if (!isDue(memory, task.cluster, this.ports.clock.now())) continue;
        try {
          await task.run();
          memory.failures.delete(task.cluster);
        } catch (error) {
          if (signal.aborted) return;
          if (!failedAs(error, 'Conflict') && !failedAs(error, 'Refused')) outages++;
          this.#noteFailure(memory, task.cluster, error as Error);
        }
      }
    };
    this.#writers++;
    try {
      await Promise.all(Array.from({ length: IN_FLIGHT }, (_, worker) => work(worker)));
    } finally {
      this.#writers--;
    }
    signal.throwIfAborted();
    if (outages >= IN_FLIGHT) throw new StoreError('Unavailable', 'the API server fails every replica write');
  }

  async #write(write: Write, planned: Planned, memory: RolloutMemory, signal: AbortSignal): Promise<void> {
    const { target, slot } = write;
    const { namespace, owner } = planned.content.rollout;
    const copy = planned.contents.get(slot.policy)?.copies.get(target.name);
    if (!copy) throw new Error(`policy ${namespace}/${slot.policy} has no copy for ${target.name}`);
    const content = await copy.content();
    const current = this.ports.transport.of(`${namespace}/${slot.policy}`).get(target.name);
    if (!stillApplies(write, current)) throw new StoreError('Conflict', 'the replica changed after the plan');
    const stampMs = Math.max(this.ports.clock.now(), planned.plan.earliestStampMs);
    const replica = buildReplica({
      write,
      namespace,
      copy,
      content,
      strategy: owner.spec.rolloutStrategy,
      current,
      stampMs,
    });
    try {
      await this.ports.transport.write(replica, signal);
    } catch (error) {
      throw write.action === 'Release' && failedAs(error, 'Refused')
        ? new ReleaseRefused(error.message)
        : error;
    }
    if (write.action === 'Release') memory.unreported.add(target.name);
  }

  #noteFailure({ failures }: RolloutMemory, cluster: string, error: Error): void {
    const nowMs = this.ports.clock.now();
    const before = failures.get(cluster);
    const attempts = (before?.attempts ?? 0) + 1;
    const refusal = error instanceof ReleaseRefused ? error.message : before?.refusal;
    failures.set(cluster, {
      sinceMs: before?.refusal ? before.sinceMs : nowMs,
      attempts,
      retryAtMs: nowMs + backoffMs(attempts, FIRST_RETRY_MS, MAX_RETRY_MS, this.ports.random),
      refusal,
    });
    if (failedAs(error, 'Conflict') || nowMs < this.#warnedAtMs + WARN_EVERY_MS) return;
    this.#warnedAtMs = nowMs;
    this.ports.log.warn({ cluster, err: error }, 'cannot write a replica; retrying');
  }
}

/** The store refuses the write that would release a cluster. */
class ReleaseRefused extends StoreError {
  constructor(message: string) {
    super('Refused', message.slice(0, 300));
  }
}

function isDue({ failures }: RolloutMemory, cluster: string, nowMs: number): boolean {
  return failures.size === 0 || (failures.get(cluster)?.retryAtMs ?? 0) <= nowMs;
}

/** A report that came after the plan changes nothing, unless the write was decided on for the lack of one. */
function stillApplies({ action, slot }: Write, current: ReplicaState | undefined): boolean {
  const planned = slot.replica as ReplicaState | undefined;
  if (planned === current) return true;
  const recalls = action === 'Hold' && planned?.revision === slot.revision;
  return (
    !recalls &&
    planned?.uid === current?.uid &&
    planned?.seal === current?.seal &&
    planned?.edited === current?.edited
  );
}
