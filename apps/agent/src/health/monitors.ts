import { digest, enforces, judgesHealth } from '#api';
import { objectKey } from '#compliance';
import type { Assignment } from '#protocol';
import type { TemplatePlan } from '../assignments/plan.js';
import { versionOf, waits } from '../assignments/version.js';
import type { Results } from '../policies/results.js';
import type { Evaluators } from '../templates/evaluators.js';
import type { TemplateResult } from '../templates/template-result.js';
import type { TemplateStore } from '../templates/template-store.js';
import { isRefused } from './inspection.js';
import { HealthMonitor, type HealthResult, type MonitorTools, type Situation } from './monitor.js';
import { StoredRecord } from './record.js';

/** Judges health once a pass has applied the templates. */
export type HealthJudge = (results: ReadonlyMap<TemplatePlan, TemplateResult>) => Promise<HealthResult>;

interface Neighbours {
  store: TemplateStore;
  evaluators: Evaluators;
  results: Results;
  wake: (policy: string) => void;
}

/** A monitor for each policy that is released, enforces, and has its health judged. */
export class HealthMonitors {
  readonly #monitors = new Map<string, { terms: string; monitor: HealthMonitor }>();

  constructor(
    private readonly tools: MonitorTools,
    private readonly neighbours: Neighbours,
  ) {}

  /** Call it before a pass writes anything. Resolves to undefined where health is not judged. */
  async beginPass(assignment: Assignment): Promise<HealthJudge | undefined> {
    const { policy, stamp } = assignment;
    const monitor = this.#monitorOf(assignment);
    if (!monitor) return undefined;
    const report = this.neighbours.results.reportOf(policy);
    const situation: Situation = { assignment, reported: report?.stamp === stamp ? report : undefined };
    // A right that the agent lacks must not stop a rollback or a repair. It stops the rollout instead.
    const refusal = await monitor
      .prepare(situation, () => this.#inventoryOf(policy))
      .then(
        () => undefined,
        (error: Error) => (isRefused(error) ? error : Promise.reject(error)),
      );
    return async (results) => {
      const enforced = [...results].filter(([plan]) => plan.enforce);
      const result = await monitor.judge(situation, {
        templates: enforced.map(([{ name }, { related = [], workloads = related, underway }]) => ({
          name,
          related: workloads,
          underway,
        })),
        isCompliant: [...results.values()].every(
          ({ compliant, underway }) => compliant === 'Compliant' && !underway,
        ),
        refusal,
      });
      const isApplied = enforced.every(
        ([, each]) => each.compliant === 'Compliant' || !(each.held || each.failed),
      );
      // Of what has not been written, nobody can say that it works.
      return isApplied || result.health?.state !== 'Healthy' ? result : { ...result, health: undefined };
    };
  }

  distrust(policy: string): void {
    this.#monitors.get(policy)?.monitor.distrust();
  }

  /** Ends its watches. Its record stays. */
  close(policy: string): void {
    this.#monitors.get(policy)?.monitor.close();
    this.#monitors.delete(policy);
  }

  /**
   * For a policy that has been removed. One that may return keeps a baseline that it never soaked against, or it
   * would then pass for having broken what it watches. An agent that may not have records has none to delete.
   */
  async erase(policy: string, removal: Assignment | undefined): Promise<void> {
    const stored = new StoredRecord(this.tools, policy);
    try {
      const mayReturn = removal?.cause === 'Disabled' || removal?.cause === 'Left';
      const record = mayReturn ? await stored.load() : undefined;
      if (!record?.baseline || record.soaked) await stored.delete();
    } catch (error) {
      if (!isRefused(error)) throw error;
    }
  }

  /** A new stamp gets a new monitor, which has seen nothing, so nothing stale can speak for it. */
  #monitorOf(assignment: Assignment): HealthMonitor | undefined {
    const {
      policy,
      content: { spec },
    } = assignment;
    const isJudged = judgesHealth(spec.rolloutStrategy) && !waits(assignment) && enforces(spec);
    const settings = spec.rolloutStrategy?.health ?? {};
    const terms = isJudged ? digest([versionOf(assignment), settings]) : undefined;
    const known = this.#monitors.get(policy);
    if (known?.terms === terms) return known?.monitor;
    this.close(policy);
    if (!terms) return undefined;
    const monitor = new HealthMonitor(this.tools, policy, settings, () => this.neighbours.wake(policy));
    this.#monitors.set(policy, { terms, monitor });
    return monitor;
  }

  #inventoryOf(policy: string): string[] {
    const { store, evaluators } = this.neighbours;
    return store
      .ownedBy(policy)
      .flatMap((template) => evaluators.configuration(template)?.inventory.objects ?? [])
      .map(({ object }) => objectKey(object));
  }
}
