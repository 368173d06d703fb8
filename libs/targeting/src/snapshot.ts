import { compareNames, digest, type RolloutRecord } from '#api';
import type { Blocker, Departures, Fleet, FleetCluster, Snapshot, WaveName } from '#planner';
import { clusterSetsOf, departuresOf, type DepartureInputs } from './departures.js';
import { FleetBuilder, type Observed } from './fleet.js';
import { evades, requirementOf } from './fleet-strategies.js';
import { nonEmpty } from './lists.js';
import { Restraints } from './restraints.js';
import type { RestoredCopies } from './restored.js';
import { readMark } from './root-marks.js';
import { setHoldsOf } from './set-holds.js';
import { earlierRollouts } from './split-policies.js';
import { withdrawalOf, type Rollout } from './targeting.js';

export interface SnapshotInputs extends Observed, DepartureInputs {
  /** During a rollback, from `restoreCopies`. */
  restored?: RestoredCopies;
  watchedVersion: number;
  quietUntilMs: number;
  nowMs: number;
}

export function takeSnapshot(inputs: SnapshotInputs): Snapshot {
  const { targeting, content, restored, stored } = inputs;
  const { rollout } = content;
  const { owner, members, strategy } = rollout;
  const { status: record } = stored;
  const recordUID = stored.metadata.uid ?? '';
  const restraints = new Restraints(targeting.objects, targeting.namespace, inputs.nowMs);
  const observed = { ...inputs, restraints };
  const roots = members.map(({ root }) => root);
  const ownStrategy = digest([owner.spec.rolloutStrategy]).slice(0, 8);
  const builder = new FleetBuilder(targeting, content, observed);
  const placed = builder.build(recordUID);
  const known = layoutOf(rollout, record);
  const departures = departuresOf({ ...observed, builder, layout: known, ownStrategy });
  const layout = withWavesOf(departures, known);
  const stages = departures.leavers.some(({ staged }) => staged);
  const removes = owner === members[0]?.root || strategy.stagedRemoval;
  // A policy that is being taken off every cluster has no need of its placements, which are often deleted with it.
  const withdrawn = stages && members.every(({ root }) => withdrawalOf(root));
  const { setsHave, lostWithSet } = setHoldsOf(targeting, rollout, record);
  return {
    recordUID,
    record,
    orders: stored.spec ?? {},
    // The rollout's own copy of the owner is kept for as long as its spec stays the same.
    mark: readMark(
      ('policies' in owner.spec ? targeting.set(owner.metadata.name) : targeting.root(owner.metadata.name)) ??
        owner,
    ),
    lostWithSet,
    recordExists: (uid) => inputs.records().some(({ metadata }) => metadata.uid === uid),
    strategy,
    ownStrategy,
    writtenStrategy: owner.spec.rolloutStrategy,
    required: requirementOf(rollout.fleetStrategy, ownStrategy),
    evades: (required) => evades(targeting.objects, required, owner, roots),
    restraintsChangeAtMs: restraints.changeAtMs,
    fingerprint: content.fingerprint,
    scope: rollout.scope,
    fleet: stages ? laidOut(placed, layout) : placed,
    restored: restored && new FleetBuilder(targeting, content, observed, restored).build(recordUID),
    blockers: withdrawn
      ? []
      : [
          ...rollout.blockers,
          ...restraints.blockersOf(roots.map(({ metadata }) => metadata.name)),
          ...unsettledClusters(inputs, placed.absent),
          ...remadeClusters(inputs, placed),
          ...earlierRollouts(observed, placed),
        ],
    cycle: withdrawn ? undefined : content.cycle,
    departures,
    watchedVersion: inputs.watchedVersion,
    quietUntilMs: inputs.quietUntilMs,
    facts: {
      owners: ownersOf(rollout),
      observedGeneration: stored.metadata.generation,
      governedBy: nonEmpty(rollout.governedBy),
      inputs: nonEmpty(content.inputs),
      clusterSets: removes
        ? nonEmpty(
            clusterSetsOf(
              members.map(({ reach }) => reach),
              record,
            ),
          )
        : undefined,
      setsHave,
      layout: layoutToKeep(rollout, record, placed, layout),
      stagedUnder: strategy.stagedRemoval ? ownStrategy : stagingToKeep(rollout, record, departures),
    },
  };
}

export function ownersOf({ owner, members }: Rollout): RolloutRecord['owners'] {
  return [...new Set([owner, ...members.map(({ root }) => root)])].map(({ spec, metadata }) => ({
    kind: 'policies' in spec ? 'PolicySet' : 'Policy',
    name: metadata.name,
    uid: metadata.uid ?? '',
    generation: metadata.generation ?? 0,
  }));
}

function namesOf(waves: readonly WaveName[]): WaveName[] {
  return waves.map(({ name, group, mandatory }) => ({ name, group, mandatory }));
}

/** Today's waves, and after its old neighbour each recorded one that the placements no longer give. */
function layoutOf({ waves, strategy }: Rollout, record: RolloutRecord | undefined): WaveName[] {
  const layout = namesOf(waves);
  const recorded = strategy.stagedRemoval && strategy.type !== 'All' ? record?.bookkeeping.layout : undefined;
  let position = 0;
  for (const wave of recorded ?? []) {
    const index = layout.findIndex(({ name }) => name === wave.name);
    if (index < 0) layout.splice(position, 0, wave);
    position = (index < 0 ? position : index) + 1;
  }
  // No order that a policy once had moves a cluster ahead of its stage.
  const stages = [...new Set(waves.map(({ group }) => group))];
  if (strategy.stages)
    return stages.flatMap((stage) =>
      layout
        .filter(({ group }) => group === stage)
        .map((wave) => ({
          ...wave,
          mandatory: waves.some((other) => other.group === stage && other.mandatory),
        })),
    );
  return layout.length > 0 ? layout : [{ name: 'all', group: 'all', mandatory: false }];
}

/** A rollout that never placed its leavers, as when their set is deleted, lacks the parts of their stages. */
function withWavesOf({ leavers }: Departures, layout: readonly WaveName[]): WaveName[] {
  const missing = new Set(leavers.flatMap(({ staged }) => staged?.wave ?? []));
  for (const { name } of layout) missing.delete(name);
  const parts = [...missing].sort((a, b) => a.length - b.length || compareNames(a, b));
  return layout.flatMap((wave, index) => {
    const added =
      layout[index + 1]?.group === wave.group
        ? []
        : parts.filter((name) => name.startsWith(`${wave.group}/`));
    return [wave, ...added.map((name) => ({ ...wave, name }))];
  });
}

/** Old waves are remembered for as long as some replica that no placement accounts for may be in one. */
function layoutToKeep(
  { waves, strategy, blockers }: Rollout,
  record: RolloutRecord | undefined,
  { absent }: Fleet,
  layout: WaveName[],
): WaveName[] | undefined {
  if (!strategy.given || strategy.problem) return record?.bookkeeping.layout;
  if (!strategy.stagedRemoval || strategy.type === 'All') return undefined;
  // The one wave that stands in for a missing placement must not outlast it, ahead of the real ones.
  if (waves.length === 0 && !record?.bookkeeping.layout) return undefined;
  const inUse = absent.length > 0 || blockers.length > 0 || record?.bookkeeping.leavers !== undefined;
  return inUse ? layout : nonEmpty(namesOf(waves));
}

/** That removals were to be staged is remembered until another strategy applies, and no cluster is leaving. */
function stagingToKeep(
  { strategy, governedBy }: Rollout,
  record: RolloutRecord | undefined,
  { leavers }: Departures,
): string | undefined {
  const isReplaced = strategy.given || governedBy.length > 0;
  return isReplaced && leavers.length === 0 ? undefined : record?.bookkeeping.stagedUnder;
}

function laidOut({ waves, ...rest }: Fleet, layout: readonly WaveName[]): Fleet {
  const current = new Map(waves.map((wave) => [wave.name, wave]));
  return {
    ...rest,
    waves: layout.map((wave) => current.get(wave.name) ?? { ...wave, clusters: [], offline: [] }),
  };
}

/**
 * A cluster that is in no decision, though its placement wants it, is probably between two writes. Moving on
 * without it could skip a canary or an approval, so the rollout waits out the grace period.
 */
function unsettledClusters(inputs: SnapshotInputs, absent: readonly FleetCluster[]): Blocker[] {
  const { targeting, content, graceMs, leftAtMs, nowMs } = inputs;
  const { members, name, namespace } = content.rollout;
  return absent.flatMap(({ name: clusterName }) => {
    const cluster = targeting.objects.cluster(clusterName);
    const member = members.find(
      ({ root, reach }) =>
        !withdrawalOf(root) &&
        reach.routes.some(
          ({ rollout, restricted, excluded, selection }) =>
            rollout === name &&
            !restricted &&
            !excluded.has(clusterName) &&
            // That holds the rollout by itself, and the grace period must not run out meanwhile.
            !selection.problem &&
            !selection.clusters.has(clusterName) &&
            cluster !== undefined &&
            selection.wants(cluster),
        ),
    );
    const untilMs = member ? leftAtMs(`${namespace}/${member.root.metadata.name}`, clusterName) + graceMs : 0;
    const message = `Waits for the placement to settle on ${clusterName}`;
    return untilMs > nowMs ? { reason: 'WaitingForPlacement' as const, message, untilMs } : [];
  });
}

/**
 * A decision names clusters, so for a moment it also names one that was made again without its labels. A write to
 * that one would take away the evidence that holds its removal.
 */
function remadeClusters(
  { targeting, content, graceMs, leftAtMs, nowMs }: SnapshotInputs,
  { waves }: Fleet,
): Blocker[] {
  const blockers: Blocker[] = [];
  for (const { clusters } of waves) {
    for (const { name, uid, slots } of clusters) {
      const slot = slots.find(({ replica }) => replica?.release && replica.release.cluster !== uid);
      const cluster = slot && targeting.objects.cluster(name);
      if (!cluster || targeting.reach(slot.policy).routes.some(({ selection }) => selection.wants(cluster)))
        continue;
      const untilMs = leftAtMs(`${content.rollout.namespace}/${slot.policy}`, name) + graceMs;
      const message = `Waits for the placement to settle on ${name}`;
      if (untilMs > nowMs)
        blockers.push({ reason: 'WaitingForPlacement', message, untilMs, always: true, keepsReplicas: true });
    }
  }
  return blockers;
}
