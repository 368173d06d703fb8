import { rolloutName, type Policy, type PolicyRollout, type RolloutRecord } from '#api';
import { leastOf, listOf, partsOf, readStrategy, stageOf } from '#planner';
import type { Departures, Leaver, RemovalCause, WaveName } from '#planner';
import type { RolloutContent } from './content.js';
import { homeAmong, type FleetBuilder, type Observed } from './fleet.js';
import { byPrecedence, type Reach } from './reach.js';
import type { ReplicaState } from './replica-state.js';
import type { Restraints } from './restraints.js';
import { withdrawalOf, type Member, type Targeting } from './targeting.js';

export interface Grace {
  graceMs: number;
  /** When the hub first found that this cluster had left this policy, which is named `namespace/name`. */
  leftAtMs: (policy: string, cluster: string) => number;
}

export interface DepartureInputs extends Grace, Pick<Observed, 'replicas'> {
  targeting: Targeting;
  content: RolloutContent;
  stored: PolicyRollout;
  /** The PolicyRollouts of the namespace. */
  records(): readonly PolicyRollout[];
  /** A digest of the UIDs of the CRDs that place a policy. */
  crds?: string;
}

interface Context extends DepartureInputs {
  builder: FleetBuilder;
  restraints: Restraints;
  /** The waves in which a staged removal goes. */
  layout: readonly WaveName[];
  /** A digest of the owner's own strategy. */
  ownStrategy: string;
}

/**
 * The replicas that this rollout is to remove. That is the business of a policy's own rollout, since a cluster that
 * left belongs to no set; but a set that stages removals stages those of the replicas that it wrote.
 */
export function departuresOf(context: Context): Departures {
  const { content, graceMs, crds, targeting } = context;
  const { owner, members, strategy } = content.rollout;
  const isOwn = owner === members[0]?.root;
  const found = (isOwn || strategy.stagedRemoval ? members : []).map((member) => {
    const { gone, staying, kept } = goneFrom(member, context);
    const ours = gone.filter((replica) =>
      isOwn ? !isStagedBySet(member.root, replica, context) : isStagedHere(member.root, replica, context),
    );
    const waveOf = ours.length > 0 ? removalWaves(member.root, context) : () => '';
    return { staying, kept, leavers: ours.map((replica) => leaverOf(member.root, replica, waveOf, context)) };
  });
  const leavers = found.flatMap((each) => each.leavers);
  return {
    leavers,
    staying: Math.max(0, ...found.map(({ staying }) => staying)),
    graceMs,
    crds,
    limit:
      leavers.length > 0
        ? leastOf(
            removalLimit(isOwn ? targeting.ownersOf(owner) : [owner]),
            strategy.fleet && strategy.maxRemovals,
          )
        : undefined,
    kept: isOwn ? found[0]?.kept : undefined,
  };
}

/** The replicas that a policy no longer accounts for. None goes while a placement or a set binding is in doubt. */
function goneFrom(
  { root, reach }: Member,
  context: Context,
): { gone: ReplicaState[]; staying: number; kept?: string } {
  const { targeting, stored } = context;
  const replicas = context.replicas(`${targeting.namespace}/${root.metadata.name}`);
  const gone: ReplicaState[] = [];
  for (const [cluster, replica] of replicas)
    if (!reach.clusters.has(cluster) && !reach.offline.has(cluster)) gone.push(replica);
  const staying = replicas.size - gone.length;
  if (gone.length === 0 || withdrawalOf(root)) return { gone, staying };

  const names = (list: readonly ReplicaState[]): string => listOf(list.map(({ cluster }) => cluster));
  const routes = byPrecedence(reach.routes);
  const problem = routes.find(({ selection }) => selection.problem)?.selection.problem;
  if (problem) {
    const kept = `Replicas stay on ${names(gone)} until every bound placement is mended`;
    return { gone: [], staying, kept: problem.reason === 'WaitingForPlacement' ? undefined : kept };
  }
  const formerSets = clusterSetsOf([reach], stored.status);
  const unbound = new Set(
    gone.filter(({ cluster: name }) => {
      const cluster = targeting.objects.cluster(name);
      return routes.some(({ selection, excluded }) => {
        const lost = formerSets.filter((set) => !selection.clusterSets.includes(set));
        return cluster && !excluded.has(name) && lost.length > 0 && selection.wants(cluster, lost);
      });
    }),
  );
  return {
    gone: gone.filter((replica) => !unbound.has(replica)),
    staying: staying + unbound.size,
    kept:
      unbound.size > 0
        ? `Replicas stay on ${names([...unbound])}, whose cluster set is no longer bound`
        : undefined,
  };
}

/** Whether losing the replica would prune, or is the last step of a staged removal. */
function needsTurn(root: Policy, replica: ReplicaState, { content, targeting }: Context): boolean {
  const emptied = content.members.get(root.metadata.name)?.emptied.revision === replica.revision;
  return (replica.prunes === true || emptied) && targeting.objects.cluster(replica.cluster) !== undefined;
}

/** An edit by hand can wipe out the receipt, and then any record may have been the writer. */
function mayHaveWritten({ metadata }: PolicyRollout, { release, edited }: ReplicaState): boolean {
  return release ? release.record === metadata.uid : edited === true;
}

function isStagedHere(root: Policy, replica: ReplicaState, context: Context): boolean {
  return mayHaveWritten(context.stored, replica) && needsTurn(root, replica, context);
}

function isStagedBySet(root: Policy, replica: ReplicaState, context: Context): boolean {
  const { targeting, stored } = context;
  const writer = replica.release?.record;
  if (writer === stored.metadata.uid || !needsTurn(root, replica, context)) return false;
  return targeting.ownersOf(root).some((owner) => {
    const wrote = (record: PolicyRollout): boolean =>
      mayHaveWritten(record, replica) &&
      record.metadata.name === rolloutName('PolicySet', owner.metadata.name);
    return (
      'policies' in owner.spec && targeting.strategyOf(owner).stagedRemoval && context.records().some(wrote)
    );
  });
}

/**
 * The wave in which each replica's staged removal goes. One from before the FleetStrategy records no wave of its
 * stage, or a group that only shares the stage's name. It takes the one that `waveSizes` gives it among the policy's
 * replicas, which the layout may still lack.
 */
function removalWaves(root: Policy, context: Context): (replica: ReplicaState) => string {
  const { targeting, content, layout } = context;
  const { stages } = content.rollout.strategy;
  if (!stages) return ({ release }) => homeAmong(layout, release?.wave)?.name ?? '';
  const labelsOf = (cluster: string): Record<string, string> | undefined =>
    targeting.objects.cluster(cluster)?.metadata.labels;
  const parts = partsOf(
    stages,
    context.replicas(`${targeting.namespace}/${root.metadata.name}`).keys(),
    labelsOf,
  );
  return ({ cluster, release }) => {
    const stage = stageOf(stages, labelsOf(cluster));
    const home = homeAmong(layout, release?.wave, stage)?.name ?? '';
    const part = parts.get(cluster) ?? stage;
    if (home === release?.wave && home !== stage) return home;
    const known = layout.findLast(({ name }) => `${name}/`.startsWith(`${part}/`))?.name;
    if (part !== stage) return known ?? part;
    return home === release?.wave ? home : (known ?? home);
  };
}

function leaverOf(
  root: Policy,
  replica: ReplicaState,
  waveOf: (replica: ReplicaState) => string,
  context: Context,
): Leaver {
  const { targeting, content, builder, restraints } = context;
  const { cluster } = replica;
  const policy = root.metadata.name;
  const cause = withdrawalOf(root) ?? 'Left';
  const stages = content.rollout.strategy.stagedRemoval && needsTurn(root, replica, context);
  const emptied = stages ? builder.leaving(policy, cluster, cause) : undefined;
  // A staged removal meets a freeze in its wave, which then holds the later ones.
  const heldBy = emptied ? restraints.exceptionOn(policy, cluster) : restraints.onRemoval(policy, cluster);
  return {
    cluster,
    policy,
    cause,
    heldBy,
    leftAtMs: context.leftAtMs(`${targeting.namespace}/${policy}`, cluster),
    replica,
    doubt: doubtAbout(root, replica, cause, context),
    staged: emptied && { wave: waveOf(replica), cluster: emptied },
  };
}

/** What shows that the cluster may not have been meant to lose the policy, or not at once. */
function doubtAbout(
  root: Policy,
  replica: ReplicaState,
  cause: RemovalCause,
  context: Context,
): string | undefined {
  const { release, stampMs } = replica;
  if (!release) return undefined;
  if (hasLostStaging(replica, context) && needsTurn(root, replica, context))
    return 'it was to be staged, and the strategy no longer says so';
  if (cause !== 'Left') return undefined;
  const uid = context.targeting.objects.cluster(replica.cluster)?.metadata.uid;
  if (uid !== undefined && uid !== release.cluster)
    return 'the ManagedCluster was made again, and may still lack its labels';
  // 0.1.0 did not record the root's UID.
  const predates = stampMs < Date.parse(root.metadata.creationTimestamp ?? '');
  const restored = release.root === undefined ? predates : release.root !== root.metadata.uid;
  return restored
    ? 'the policy was restored or made again, and its bindings may still be to come'
    : undefined;
}

/** Whether its removal was to be staged, and nobody has since written that it is not. */
function hasLostStaging({ release }: ReplicaState, { content, stored, ownStrategy }: Context): boolean {
  const { stagedRemoval, written, fleet } = content.rollout.strategy;
  if (stagedRemoval) return false;
  if (release?.stagedRemoval && (!written?.removal || release.record !== stored.metadata.uid)) return true;
  // A FleetStrategy rewrites no replica, so only the record knows. An `Immediate` that it overruled is no order.
  const { stagedUnder } = stored.status?.bookkeeping ?? {};
  return stagedUnder !== undefined && (!written?.removal || (!fleet && stagedUnder === ownStrategy));
}

/** The sets that policies' placements draw on now, and those that they once did. */
export function clusterSetsOf(reaches: readonly Reach[], record: RolloutRecord | undefined): string[] {
  const now = reaches.flatMap(({ routes }) => routes.flatMap(({ selection }) => selection.clusterSets));
  return [...new Set([...(record?.bookkeeping.clusterSets ?? []), ...now])].sort();
}

/** The policy's own `maxRemovals`, or that of a set that lists it, bound or not: unbinding is a removal too. */
function removalLimit(owners: ReturnType<Targeting['ownersOf']>): Departures['limit'] {
  return owners
    .map(({ spec }) =>
      readStrategy(spec.rolloutStrategy && { maxRemovals: spec.rolloutStrategy.maxRemovals }),
    )
    .find(({ maxRemovals }) => maxRemovals)?.maxRemovals;
}
