import { Auditor } from './audit/auditor.js';
import { Retention } from './audit/retention.js';
import { DesiredState } from './desired-state.js';
import { CheckResults } from './checks/check-results.js';
import { CheckRunner } from './checks/check-runner.js';
import { Cleanup } from './cleanup.js';
import { Freshness } from './freshness.js';
import { LastGood } from './last-good.js';
import { LiveListings } from './live-listings.js';
import { Memories } from './memory.js';
import { Pacer } from './pacer.js';
import { Planning } from './planning.js';
import type { Ports } from './ports.js';
import { RolloutReconciler } from './reconciler.js';
import { Records } from './records.js';
import { Removals } from './removals.js';
import { ReplicaWriter } from './replica-writer.js';
import { Reservations } from './reservations.js';
import { RolloutViews } from './rollout-views.js';
import { RootMarks } from './root-marks.js';
import { RootStatus } from './root-status.js';
import { Triggers } from './triggers.js';
import { Workload } from './workload.js';
import { WriteSlices } from './write-slices.js';

/** Runs every rollout. A change flows `Triggers`, `Pacer`, `RolloutReconciler`, `Planning`, `Records`, `ReplicaWriter`, `RootStatus`. */
export class Engine {
  readonly desiredState: DesiredState;
  readonly views: RolloutViews;
  readonly lastGood: LastGood;
  readonly #triggers: Triggers;
  readonly #checks: CheckRunner;
  readonly #auditor: Auditor;

  /** Registers its work with the queue, which must not have started. */
  constructor(ports: Ports) {
    const memories = new Memories();
    const desiredState = (this.desiredState = new DesiredState(ports));
    const pacer = new Pacer(ports, memories);
    const records = new Records(ports, memories);
    const auditor = (this.#auditor = new Auditor(ports, new Retention(ports)));
    const lastGood = (this.lastGood = new LastGood(ports, memories));
    const slices = new WriteSlices(ports);
    const reservations = new Reservations(ports, desiredState);
    const removals = new Removals(ports, desiredState, reservations, slices);
    const writer = new ReplicaWriter(ports, slices, removals, reservations, lastGood);
    const listings = new LiveListings(ports, desiredState);
    const freshness = new Freshness(ports, desiredState, listings);
    const planning = new Planning(ports, lastGood, memories);
    const workload = new Workload(ports, desiredState, memories);
    const views = (this.views = new RolloutViews(ports, desiredState, records, planning, workload));
    const rootStatus = new RootStatus(ports, desiredState, views, slices);
    const cleanup = new Cleanup(
      ports,
      desiredState,
      freshness,
      lastGood,
      removals,
      slices,
      memories,
      auditor,
    );
    const checks = (this.#checks = new CheckRunner(
      ports,
      new CheckResults(ports, desiredState, records),
      pacer,
    ));
    this.#triggers = new Triggers(
      ports,
      desiredState,
      memories,
      pacer,
      views,
      rootStatus,
      cleanup,
      reservations,
    );
    new RolloutReconciler(ports, {
      desiredState,
      records,
      auditor,
      freshness,
      listings,
      planning,
      lastGood,
      writer,
      removals,
      marks: new RootMarks(ports, desiredState),
      checks,
      cleanup,
      rootStatus,
      memories,
      pacer,
      workload,
      views,
    });
  }

  /** Call this once every cache is full, and before the queue's first sweep. */
  start(): void {
    this.#auditor.start();
    this.#triggers.start();
  }

  /** Ends the checks under way. Passes end with the queue. */
  stop(): void {
    this.#checks.stop();
    this.#auditor.stop();
  }
}
