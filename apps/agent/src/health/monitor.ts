import { digest, printable, type HealthSettings } from '#api';
import { healthProblem, progressing, worstOf, type Finding } from '#health';
import type { Assignment, Report } from '#protocol';
import { versionOf } from '../assignments/version.js';
import type { Context } from '../context.js';
import { soakMs, type Soaks } from '../hub/soaks.js';
import type { StoredSecretHolders } from '../templates/secret-holders.js';
import { soonest } from '../work-queue.js';
import { takeBaseline } from './baseline.js';
import { Inspection, isRefused, type Enforced } from './inspection.js';
import { StoredRecord, type HealthRecord } from './record.js';
import { Survey } from './survey.js';

/** How long a restart keeps a cluster Progressing, so that people see why its soak began again. */
const RESTART_SHOWN_MS = 10_000;
/** A container with no readiness probe is ready from its start. With no soak, it must stay up for this long. */
const SETTLING_MS = 5000;
/** How long a cluster may fail to answer before that is reported, and how often a refused read is tried again. */
const PATIENCE_MS = 15_000;
const MAX_MESSAGE_CHARACTERS = 1024;

export interface MonitorTools extends Context {
  soaks: Pick<Soaks, 'leftMs'>;
  secretHolders: StoredSecretHolders;
}

export interface Situation {
  assignment: Assignment;
  /** The last report, if it is on this stamp. */
  reported: Report | undefined;
}

export interface HealthResult {
  health: Report['health'];
  dueInMs?: number;
  /** The cluster did not answer. That is reported only once it has lasted `provisionalMs`. */
  error?: Error;
  provisionalMs?: number;
}

/** Judges the health of one release, under one set of health settings. */
export class HealthMonitor {
  readonly #survey: Survey;
  readonly #stored: StoredRecord;
  readonly #problem: string | undefined;
  /** Each container's restarts, as last read. */
  #counts?: Record<string, number>;
  #restart?: { finding: Finding; untilMs: number };
  #wellSinceMs?: number;

  constructor(
    private readonly tools: MonitorTools,
    policy: string,
    private readonly settings: HealthSettings,
    wake: () => void,
  ) {
    this.#survey = new Survey(tools.cluster, settings.rules ?? [], wake);
    this.#stored = new StoredRecord(tools, policy);
    this.#problem = healthProblem(settings);
  }

  /**
   * Records how the watched workloads are. Call it before the release writes anything.
   *
   * @param own The objects that the policy may prune, by `objectKey`.
   */
  async prepare({ assignment, reported }: Situation, own: () => string[]): Promise<void> {
    const { watch: entries = [] } = this.settings;
    if (entries.length === 0 || this.#problem) return;
    const [release, watch] = [releaseOf(assignment), digest(entries)];
    const earlier = await this.#stored.load();
    const same = earlier?.release === release ? earlier : undefined;
    if (same?.baseline?.watch === watch) return;
    this.distrust();
    const watched = await this.#survey.watched(entries);
    for (const key of own()) watched.delete(key);
    const workloads = takeBaseline(watched, {
      earlier,
      continues: Boolean(same) || assignment.cause === 'Retry',
      isLate: !same?.baseline && (reported?.health?.state ?? 'Healthy') !== 'Healthy',
    });
    await this.#stored.save({ ...same, release, baseline: { watch, workloads } });
    this.distrust();
  }

  /** @param refusal Why `prepare` was refused, if it was. */
  async judge(
    situation: Situation,
    { templates, isCompliant, refusal }: { templates: Enforced[]; isCompliant: boolean; refusal?: Error },
  ): Promise<HealthResult> {
    if (this.#problem) return { health: { state: 'Degraded', message: `rolloutStrategy.${this.#problem}` } };
    const { assignment, reported } = situation;
    const succeeded = reported?.rolloutStatus === 'Succeeded';
    const leftMs = this.tools.soaks.leftMs(assignment, reported, this.tools.clock.monotonic());
    let inspection = await this.#inspect(situation, templates);
    const mayEndSoak = succeeded && leftMs <= 0 && (await this.#isUnproven(situation, inspection));
    // A watch may lag, even behind this agent's own write. So a success begins, and a soak ends, on fresh reads alone.
    if (inspection.findings.length === 0 && isCompliant && (!succeeded || mayEndSoak)) {
      this.distrust();
      inspection = await this.#inspect(situation, templates);
    }
    if (refusal) await inspection.attempt('health.watch', () => Promise.reject(refusal));

    const settlesInMs = this.#settle(inspection, isCompliant && !succeeded && soakMs(assignment) === 0);
    let dueInMs: number | undefined;
    await inspection.attempt('the soak', async () => {
      if (await this.#isUnproven(situation, inspection)) {
        dueInMs = await this.#followSoak(situation, inspection, isCompliant ? leftMs : Infinity);
      }
    });
    const error = inspection.errors.find((each) => !isRefused(each));
    return {
      health: healthOf(inspection.findings),
      dueInMs: soonest(dueInMs, settlesInMs, inspection.errors.length > 0 ? PATIENCE_MS : undefined),
      error,
      provisionalMs: error && PATIENCE_MS,
    };
  }

  distrust(): void {
    this.#survey.lookout.distrust();
  }

  close(): void {
    this.#survey.lookout.close();
  }

  #inspect(situation: Situation, templates: Enforced[]): Promise<Inspection> {
    const { assignment } = situation;
    const inspection = new Inspection(this.#survey, {
      settings: this.settings,
      secretHolders: this.tools.secretHolders,
      reported: situation.reported?.health,
      record: () => this.#record(assignment),
      isSoaking: async () => soakMs(assignment) > 0 && !hasSoaked(await this.#record(assignment), situation),
    });
    return this.#survey.lookout.round(async () => {
      await inspection.attempt('health', () => this.tools.secretHolders.load());
      return inspection.run(templates);
    });
  }

  /** Keeps workloads that have only just become ready Progressing. Says when to look again. */
  #settle({ hasPods, findings }: Inspection, isWanted: boolean): number | undefined {
    const nowMs = this.tools.clock.monotonic();
    this.#wellSinceMs =
      isWanted && hasPods && findings.length === 0 ? (this.#wellSinceMs ?? nowMs) : undefined;
    const leftMs = (this.#wellSinceMs ?? -Infinity) + SETTLING_MS - nowMs;
    if (leftMs <= 0) return undefined;
    findings.push(progressing(`its workloads are ready, and must stay so for ${SETTLING_MS / 1000} seconds`));
    return leftMs;
  }

  /** Whether there is a soak to follow, which has not ended unbroken. */
  async #isUnproven(situation: Situation, { hasPods, errors }: Inspection): Promise<boolean> {
    const { assignment } = situation;
    const needsRecord = Boolean(this.settings.watch?.length) || (hasPods && soakMs(assignment) > 0);
    return needsRecord && errors.length === 0 && !hasSoaked(await this.#record(assignment), situation);
  }

  /** Adds a restart to the findings, and records the soak's start and end. Resolves to when to look again. */
  async #followSoak(
    situation: Situation,
    inspection: Inspection,
    leftMs: number,
  ): Promise<number | undefined> {
    const { assignment, reported } = situation;
    const record = await this.#record(assignment);
    const nowMs = this.tools.clock.monotonic();
    const before = this.#counts ?? record.restarts ?? {};
    this.#counts = Object.fromEntries(inspection.restarts.map(({ id, count }) => [id, count]));
    if (reported?.rolloutStatus === 'Succeeded' && reported.health && soakMs(assignment) > 0) {
      const restart = inspection.restarts.find(({ id, count }) => count > (before[id] ?? 0));
      const finding = restart ? progressing(`${restart.cause} during the soak`) : this.#restart?.finding;
      // Its time runs only once the success has been withdrawn.
      this.#restart = finding && { finding, untilMs: nowMs + RESTART_SHOWN_MS };
    }
    if (this.#restart && this.#restart.untilMs > nowMs) {
      inspection.findings.push(this.#restart.finding);
      return this.#restart.untilMs - nowMs;
    }
    this.#restart = undefined;
    if (inspection.findings.length > 0 || leftMs === Infinity) return undefined;
    const soaked = leftMs <= 0 ? { ms: soakMs(assignment), breaks: reported?.breaks ?? 0 } : record.soaked;
    await this.#stored.save({ ...record, restarts: this.#counts, soaked });
    return leftMs;
  }

  async #record(assignment: Assignment): Promise<HealthRecord> {
    const [record, release] = [await this.#stored.load(), releaseOf(assignment)];
    return record?.release === release ? record : { release };
  }
}

function releaseOf(assignment: Assignment): string {
  return assignment.stamp ?? versionOf(assignment);
}

/** After a break, or an edit that makes it longer, the hub times the soak again. */
function hasSoaked({ soaked }: HealthRecord, { assignment, reported }: Situation): boolean {
  return soaked?.breaks === (reported?.breaks ?? 0) && soaked.ms >= soakMs(assignment);
}

function healthOf(findings: readonly Finding[]): Report['health'] {
  const worst = worstOf(findings);
  if (!worst) return { state: 'Healthy' };
  const others = findings.length > 1 ? ` (and ${findings.length - 1} more)` : '';
  return { state: worst.state, message: printable(worst.cause ?? '', MAX_MESSAGE_CHARACTERS) + others };
}
