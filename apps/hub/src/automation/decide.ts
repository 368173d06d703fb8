import { ANNOTATIONS, digest } from '#api';
import type { AutomationRun, PolicyAutomation, PolicyAutomationStatus, RolloutEventType } from '#api';
import { timeOf } from '#planner/words';
import { packClusters } from './cluster-digests.js';
import { Coverage, MAX_CLUSTERS } from './coverage.js';
import { movedPast, readOutbox, type Outbox, type Source } from './cursors.js';
import type { Violations } from './violations.js';

export type Delivery = { run: AutomationRun } | NonNullable<Outbox['next']>;

export interface Facts {
  sources: readonly Source[];
  /** A function, since it costs time in proportion to the fleet and most passes do without. */
  violations: () => Violations;
  /** Under a selector: the same as `policy/cluster`, so that one policy's violation hides no other's. */
  violationsByPolicy?: () => Violations;
}

export interface Decision {
  /** To be stored before anything is delivered. */
  status: PolicyAutomationStatus;
  /** What is next in line, and the status that holds once it has arrived. */
  next?: { delivery: Delivery; after: Partial<PolicyAutomationStatus> };
  wakeAtMs: number;
}

/** One automation's next step. It has one delivery under way at a time, so they arrive in order. */
export function decide(automation: PolicyAutomation, facts: Facts, nowMs: number): Decision {
  const { spec, status: stored = {} } = automation;
  const { mode } = spec;
  const subscribed = new Set(mode === 'disabled' ? [] : spec.webhook?.events);
  const wanted = new Set<RolloutEventType>(mode === 'everyRollout' ? [...subscribed, 'Halted'] : subscribed);
  const outbox = wanted.size > 0 ? readOutbox(automation, facts.sources, wanted, nowMs) : undefined;
  const coverage = coverageOf(automation, facts, nowMs);

  let { cursors } = outbox ?? {};
  let run = isCancelled(stored.pendingRun, automation) ? undefined : stored.pendingRun;
  let next: Decision['next'];
  if (!run && outbox?.next) {
    const passed = { cursors: movedPast(cursors, outbox.next), pendingRun: haltRun(automation, outbox.next) };
    if (subscribed.has(outbox.next.event.type)) next = { delivery: outbox.next, after: passed };
    else ({ cursors, pendingRun: run } = passed);
  }
  if (!run && !next) run = violationRun(automation, facts, coverage, nowMs);
  if (run) next = { delivery: { run }, after: { pendingRun: undefined } };

  const status: PolicyAutomationStatus = {
    ...stored,
    clustersWithEvent: undefined,
    moreClustersWithEvent: undefined,
    ...coverage?.stored,
    cursors,
    pendingRun: run,
    missedEvents: missedEvents(stored, outbox),
    retry: next && currentRetry(automation),
  };
  return { status, next, wakeAtMs: coverage?.wakeAtMs ?? Infinity };
}

function coverageOf(
  { spec, status = {} }: PolicyAutomation,
  facts: Facts,
  nowMs: number,
): Coverage | undefined {
  const delayMs = (spec.delayAfterRunSeconds ?? 0) * 1000;
  const violations = facts.violationsByPolicy ?? facts.violations;
  return spec.mode === 'everyEvent' ? new Coverage(status, violations(), delayMs, nowMs) : undefined;
}

function missedEvents({ missedEvents: before }: PolicyAutomationStatus, outbox?: Outbox): number | undefined {
  return outbox?.missed ? (before ?? 0) + outbox.missed : before;
}

/** An edit may be the cure, so it ends the back-off. */
function currentRetry({ metadata, status }: PolicyAutomation): PolicyAutomationStatus['retry'] {
  return status?.retry?.generation === metadata.generation ? status?.retry : undefined;
}

/**
 * The patch that uses up what started a run, if that is still to do. It names the run, so that a rerun which is
 * asked for while this one is being delivered is not used up with it.
 */
export function consumption(
  { metadata, spec }: PolicyAutomation,
  { id, trigger }: AutomationRun,
): { metadata: object; spec?: object } | undefined {
  if (metadata.annotations?.[ANNOTATIONS.lastRun] === id) return undefined;
  const annotations = { [ANNOTATIONS.lastRun]: id };
  if (trigger === 'manual')
    return { metadata: { annotations: { ...annotations, [ANNOTATIONS.rerun]: null } } };
  const disables = trigger === 'once' && spec.mode === 'once';
  return disables ? { metadata: { annotations }, spec: { mode: 'disabled' } } : undefined;
}

/** `once` disables itself before it delivers, and a rerun works in any mode, so neither is ever cancelled. */
function isCancelled(run: AutomationRun | undefined, { spec }: PolicyAutomation): boolean {
  return (run?.trigger === 'everyEvent' || run?.trigger === 'everyRollout') && run.trigger !== spec.mode;
}

function haltRun(
  { metadata, spec }: PolicyAutomation,
  { rollout, event }: NonNullable<Outbox['next']>,
): AutomationRun | undefined {
  if (spec.mode !== 'everyRollout' || event.type !== 'Halted') return undefined;
  const { at, rolloutUID, message } = event;
  const halt = rollout.status?.halt;
  return {
    id: digest([metadata.uid, rollout.metadata.uid, event.id]),
    trigger: 'everyRollout',
    at,
    clusters: packClusters((halt?.at === at && halt.clusters) || []),
    halt: { rollout: rollout.metadata.name, rolloutUID, message },
  };
}

function violationRun(
  { metadata, spec }: PolicyAutomation,
  facts: Facts,
  coverage: Coverage | undefined,
  nowMs: number,
): AutomationRun | undefined {
  const runFor = (trigger: AutomationRun['trigger'], clusters: readonly string[]): AutomationRun => ({
    id: digest([metadata.uid, metadata.resourceVersion]),
    trigger,
    at: timeOf(nowMs),
    clusters: packClusters(clusters.slice(0, MAX_CLUSTERS)),
  });
  if (metadata.annotations?.[ANNOTATIONS.rerun]?.toLowerCase() === 'true') {
    return runFor('manual', facts.violations().violating);
  }
  if (coverage?.due.length) {
    const policy = facts.violationsByPolicy && coverage.due[0]?.split('/')[0];
    const prefix = policy ? `${policy}/` : '';
    const due = coverage.due.filter((name) => name.startsWith(prefix));
    coverage.cover(due);
    return {
      ...runFor(
        'everyEvent',
        due.map((name) => name.slice(prefix.length)),
      ),
      policy,
    };
  }
  const violating = spec.mode === 'once' ? facts.violations().violating : [];
  return violating.length > 0 ? runFor('once', violating) : undefined;
}
