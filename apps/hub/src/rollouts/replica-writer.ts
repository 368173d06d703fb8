import { Inject, Injectable } from '@nestjs/common';
import { backoffMs, isAlreadyExists, isConflict, KubeError } from '#kube';
import type { Write } from '#planner';
import { buildReplica, type ReplicaState } from '#targeting';
import type { Logger } from '#telemetry';
import { LOGGER, throttledWarning } from '../logging.js';
import type { RolloutMemory } from './memory.js';
import type { Planned } from './planning.js';
import { ReplicaStore } from './replica-store.js';

/** A pass writes for this long at most, and then plans again, so no decision is acted on once it is old. */
const SLICE_MS = 2000;
const SHORTEST_SLICE_MS = 250;
/** Requests in flight, shared out among the rollouts that are writing. More would only queue at the server. */
const IN_FLIGHT = 32;
const LEAST_IN_FLIGHT = 4;
const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 30_000;

type Task = { cluster: string; run(): Promise<void> };

/** Carries out a plan's writes and removals, a slice at a time. */
@Injectable()
export class ReplicaWriter {
  readonly #warn: (error: Error, cause?: string) => void;
  #writers = 0;

  constructor(
    private readonly replicas: ReplicaStore,
    @Inject(LOGGER) log: Logger,
  ) {
    this.#warn = throttledWarning(log, 'cannot write a replica; retrying');
  }

  /** How many rollouts are being written now. */
  get busy(): number {
    return this.#writers;
  }

  /** Whether the plan has anything to write that is not waiting out a failure. */
  hasWork({ plan }: Planned, memory: RolloutMemory): boolean {
    return (
      plan.writes.some(({ target }) => isDue(memory, target.name)) ||
      plan.removals.some((name) => isDue(memory, name))
    );
  }

  async apply(planned: Planned, memory: RolloutMemory, signal: AbortSignal): Promise<void> {
    const { wakeAtMs, validUntilMs } = planned.plan;
    const nowMs = Date.now();
    const untilMs = Math.min(nowMs + SLICE_MS, Math.max(wakeAtMs, nowMs + SHORTEST_SLICE_MS), validUntilMs);
    await this.#run(
      this.#tasks(planned, memory, signal),
      memory,
      () => !memory.interrupted && Date.now() < untilMs,
      signal,
    );
  }

  /** Removes every replica of a root that is gone. */
  async removeAll(policy: string, memory: RolloutMemory, signal: AbortSignal): Promise<void> {
    const untilMs = Date.now() + SLICE_MS;
    const tasks = [...this.replicas.of(policy).values()].map((replica) => this.#removal(replica, signal));
    await this.#run(tasks.values(), memory, () => !memory.interrupted && Date.now() < untilMs, signal);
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
      const replica = this.replicas.of(`${namespace}/${owner.metadata.name}`).get(cluster);
      if (replica) yield this.#removal(replica, signal);
    }
  }

  #removal(replica: ReplicaState, signal: AbortSignal): Task {
    return { cluster: replica.cluster, run: () => this.replicas.remove(replica, signal) };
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
        if (!isDue(memory, task.cluster)) continue;
        try {
          await task.run();
          memory.failures.delete(task.cluster);
        } catch (error) {
          if (signal.aborted) return;
          if (!(error instanceof KubeError) || error.transient) outages++;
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
    if (outages >= IN_FLIGHT)
      throw new KubeError('the API server fails every replica write', 503, 'ServiceUnavailable');
  }

  async #write(write: Write, planned: Planned, memory: RolloutMemory, signal: AbortSignal): Promise<void> {
    const { target, slot } = write;
    const { namespace, owner } = planned.content.rollout;
    const copy = planned.contents.get(slot.policy)?.copies.get(target.name);
    if (!copy) throw new Error(`policy ${namespace}/${slot.policy} has no copy for ${target.name}`);
    const content = await copy.content();
    const current = this.replicas.of(`${namespace}/${slot.policy}`).get(target.name);
    if (!stillApplies(write, current))
      throw new KubeError('the replica changed after the plan', 409, 'Conflict');
    const stampMs = Math.max(Date.now(), planned.plan.earliestStampMs);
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
      await this.replicas.write(replica, signal);
    } catch (error) {
      throw write.action === 'Release' && isRefusal(error) ? new Refusal(error.message) : error;
    }
    if (write.action === 'Release') memory.unreported.add(target.name);
  }

  #noteFailure({ failures }: RolloutMemory, cluster: string, error: Error): void {
    const before = failures.get(cluster);
    const attempts = (before?.attempts ?? 0) + 1;
    const refusal = error instanceof Refusal ? error.message : before?.refusal;
    failures.set(cluster, {
      sinceMs: before?.refusal ? before.sinceMs : Date.now(),
      attempts,
      retryAtMs: Date.now() + backoffMs(attempts, FIRST_RETRY_MS, MAX_RETRY_MS),
      refusal,
    });
    if (!isConflict(error) && !isAlreadyExists(error)) this.#warn(error, (error as KubeError).reason);
  }
}

class Refusal extends KubeError {
  constructor(message: string) {
    super(message.slice(0, 300), 422, 'Refused');
  }
}

function isRefusal(error: unknown): error is KubeError {
  return error instanceof KubeError && !error.transient && error.status !== 401 && error.status !== 409;
}

function isDue({ failures }: RolloutMemory, cluster: string): boolean {
  return failures.size === 0 || (failures.get(cluster)?.retryAtMs ?? 0) <= Date.now();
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
