import { digest, sameJson, type Forecast } from '#api';
import { objectKeyOf, unpackNext, type Assignment, type Report } from '#protocol';
import { backoffMs } from '#scheduling';
import { plansOf, type TemplatePlan } from '../assignments/plan.js';
import { versionOf, waits } from '../assignments/version.js';
import { Observer } from '../cluster/observer.js';
import type { PruningServices } from '../pruning/retirement.js';
import { WorkQueue } from '../work-queue.js';
import { DressRehearsal, type RehearsalServices } from './dress-rehearsal.js';
import { fitted, forecast } from './forecast.js';
import { pruneCandidates, prunesOf, residuesOf, templateChanges, type Candidate } from './letting-go.js';
import { doubtsOf, writesOf } from './outcomes.js';
import { undoNotesOf } from './undo-notes.js';
import { upcomingOf } from './upcoming.js';

/** An object that changes all the time costs a rehearsal only this often. */
const SPACING_MS = 2000;
/** No watch shows when a refusal, or a cluster's silence, ends. */
const MAX_RETRY_MS = 300_000;

interface Findings {
  forecasts: Forecast[];
  candidates: Candidate[];
}

/** What is kept of one upcoming revision. Nothing here has to survive a restart. */
interface Memory {
  version: string;
  assignment: Assignment;
  observer: Observer;
  /** A digest of all that a rehearsal depends on and no watch shows. */
  basis?: string;
  findings?: Findings;
  rehearsedAtMs: number;
  failures: number;
  /** As the last pass was given it. */
  given?: Report['preview'];
}

/** Works out what releasing each waiting revision would do. It has its own queue, so that it holds up no repair. */
export class Previewer {
  readonly queue: WorkQueue;
  readonly #memories = new Map<string, Memory>();

  constructor(private readonly services: RehearsalServices & PruningServices) {
    this.queue = new WorkQueue(services.context, 'cannot preview a policy', (name) => this.#update(name));
  }

  /** The preview as far as it is known. The policy gets another pass whenever that changes. */
  async of(assignment: Assignment): Promise<Report['preview']> {
    const { policy } = assignment;
    const upcoming = upcomingOf(assignment);
    if (!upcoming) return void this.close(policy);
    const memory = this.#memoryOf(assignment, upcoming);
    const basis = this.#basisOf(upcoming);
    // Other policies' results are among what wakes a pass, and nothing says whether they did.
    const isDue =
      memory.basis !== basis || plansOf(upcoming).some(({ dependencies }) => dependencies.length > 0);
    memory.basis = basis;
    // A cluster that only waits has no repair to hold up, and one report is cheaper than two.
    if (!memory.findings && waits(assignment)) await this.queue.run(policy, this.services.context.stopping);
    else if (isDue) this.queue.add(policy);
    return (memory.given = this.#conclude(memory));
  }

  /** Call it after any policy's pass: that one may now want, or no longer want, what another would prune. */
  reconsider(): void {
    for (const memory of this.#memories.values())
      if (memory.findings?.candidates.length) this.#announce(memory);
  }

  close(policy: string): void {
    this.#memories.get(policy)?.observer.close();
    this.#memories.delete(policy);
  }

  #memoryOf(assignment: Assignment, upcoming: Assignment): Memory {
    const { policy } = assignment;
    const version = digest([versionOf(assignment), upcoming.revision, versionOf(upcoming), upcoming.undo]);
    const known = this.#memories.get(policy);
    if (known?.version === version) return Object.assign(known, { assignment });
    this.close(policy);
    const observer = new Observer(this.services.context.cluster, () => this.queue.add(policy));
    const memory = { version, assignment, observer, rehearsedAtMs: -Infinity, failures: 0 };
    this.#memories.set(policy, memory);
    return memory;
  }

  #basisOf(upcoming: Assignment): string {
    const { store, evaluators, tools } = this.services;
    const owners = plansOf(upcoming).map(({ definition, name }) => {
      const found = store.get(definition, name);
      return found && [store.ownerOf(found)];
    });
    const own = store.ownedBy(upcoming.policy).map((template) => {
      const evaluator = evaluators.configuration(template);
      return [template.metadata.name, evaluator?.inventory, evaluator?.precedents];
    });
    return digest([owners, own, tools.keyring.version]);
  }

  async #update(policy: string): Promise<number | undefined> {
    const { clock, random, log } = this.services.context;
    const memory = this.#memories.get(policy);
    if (!memory) return undefined;
    const earlyByMs = memory.rehearsedAtMs + SPACING_MS - clock.monotonic();
    if (earlyByMs > 0) return earlyByMs;

    let hasFailed: boolean;
    try {
      memory.findings = await memory.observer.round(() => this.#rehearse(memory));
      hasFailed = memory.findings.forecasts.some(({ effect }) => effect === 'Fails');
    } catch (err) {
      if (memory.failures === 0) log.warn({ policy, err }, 'cannot preview a policy');
      const unknown = forecast('Unknown', `the cluster did not answer: ${(err as Error).message}`);
      memory.findings = { forecasts: [unknown], candidates: [] };
      hasFailed = true;
    }
    memory.rehearsedAtMs = clock.monotonic();
    if (this.#memories.get(policy) !== memory) return void memory.observer.close();
    this.#announce(memory);
    memory.failures = hasFailed ? memory.failures + 1 : 0;
    return hasFailed ? backoffMs(memory.failures, SPACING_MS, MAX_RETRY_MS, random) : undefined;
  }

  async #rehearse({ assignment, observer, findings }: Memory): Promise<Findings> {
    const { services } = this;
    const rehearsal = new DressRehearsal(services, upcomingOf(assignment) as Assignment, observer, !findings);
    const released = this.#releasedPlans(assignment);
    await rehearsal.run();
    const candidates = await pruneCandidates(services, rehearsal);
    const residues = released
      ? await residuesOf(rehearsal, released)
      : [forecast('Stays', 'what the old revision leaves behind is not known: this agent no longer has it')];
    return {
      forecasts: [
        ...writesOf(rehearsal),
        ...templateChanges(services, rehearsal, released),
        ...doubtsOf(rehearsal),
        ...undoNotesOf(rehearsal, candidates),
        ...residues,
      ],
      candidates,
    };
  }

  /** Undefined if the cluster has had a release, and the agent has not kept it. */
  #releasedPlans(assignment: Assignment): TemplatePlan[] | undefined {
    const { deliveries, results } = this.services;
    if (!waits(assignment)) return plansOf(assignment);
    const kept = deliveries.get(assignment.policy)?.released;
    const released = unpackNext(kept, kept?.text);
    if (released) return plansOf({ ...assignment, ...released, order: { to: 'Release' } });
    return results.visible(assignment) ? undefined : [];
  }

  #announce(memory: Memory): void {
    const isAwaited = !memory.given && waits(memory.assignment);
    if (!isAwaited && !sameJson(memory.given, this.#conclude(memory)))
      this.services.wake(memory.assignment.policy);
  }

  #conclude({ assignment, findings }: Memory): Report['preview'] {
    const upcoming = upcomingOf(assignment);
    if (!findings || !upcoming) return undefined;
    const prunes = prunesOf(this.services, upcoming, findings.candidates);
    const pruned = new Set(prunes.map(({ object }) => object && objectKeyOf(object)));
    const others = findings.forecasts.filter(
      ({ effect, object }) => !(effect === 'Stays' && object && pruned.has(objectKeyOf(object))),
    );
    return { revision: upcoming.revision, forecasts: fitted([...prunes, ...others]) };
  }
}
