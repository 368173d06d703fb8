import type { PolicyRollout, RolloutRecord } from '#api';
import type { Snapshot, Target } from '#planner';
import type { PolicyContent, RolloutContent } from './content.js';
import { clusterSetsOf, departuresOf, unsettledClusters, type Grace } from './departures.js';
import { FleetBuilder, type Observed } from './fleet.js';
import type { Rollout, Targeting } from './targeting.js';

export interface SnapshotInputs extends Observed, Grace {
  targeting: Targeting;
  content: RolloutContent;
  /** During a rollback: by member name, the copies of the last Succeeded rollout. */
  restored?: ReadonlyMap<string, PolicyContent>;
  /** The PolicyRollout, with its orders and its record. */
  stored: PolicyRollout;
  watchedVersion: number;
  quietUntilMs: number;
  nowMs: number;
}

export function takeSnapshot(inputs: SnapshotInputs): Snapshot {
  const { targeting, content, restored, stored, nowMs } = inputs;
  const { rollout } = content;
  const { status: record } = stored;
  const recordUID = stored.metadata.uid ?? '';
  const fleet = new FleetBuilder(targeting, content, inputs).build(recordUID);
  const inFlight = fleet.absent.filter((target) => isInFlight(target, record));

  // Removal is the business of a policy's own rollout, since a cluster that left belongs to no set.
  const own = rollout.owner === rollout.members[0]?.root ? rollout.members[0] : undefined;
  const clusterSets = own && clusterSetsOf(own.reach, record);
  const departures =
    own &&
    departuresOf(targeting, own, inputs.replicas(`${rollout.namespace}/${own.root.metadata.name}`), {
      ...inputs,
      formerSets: clusterSets ?? [],
    });
  return {
    recordUID,
    record,
    orders: stored.spec ?? {},
    strategy: rollout.strategy,
    fingerprint: content.fingerprint,
    fleet,
    restored: restored && new FleetBuilder(targeting, content, inputs, restored).build(recordUID),
    blockers: [...rollout.blockers, ...unsettledClusters(targeting, rollout, inFlight, inputs, nowMs)],
    cycle: content.cycle,
    departures,
    watchedVersion: inputs.watchedVersion,
    quietUntilMs: inputs.quietUntilMs,
    facts: {
      owners: ownersOf(rollout),
      observedGeneration: stored.metadata.generation,
      governedBy: nonEmpty(rollout.governedBy),
      inputs: nonEmpty(content.inputs),
      clusterSets: nonEmpty(clusterSets),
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

function isInFlight({ slots }: Target, record: RolloutRecord | undefined): boolean {
  const finished = record?.lastSucceeded?.round ?? 0;
  return slots.some(({ replica }) => replica && !replica.waiting && (replica.release?.round ?? 0) > finished);
}

function nonEmpty<T>(list: readonly T[] | undefined): T[] | undefined {
  return list?.length ? [...list] : undefined;
}
