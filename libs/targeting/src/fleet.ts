import { extended, judgesHealth, matchesSelector } from '#api';
import { agentKindOf, can, type AgentKind } from '#protocol';
import {
  deliveredTo,
  isInGroup,
  somewhere,
  stageOf,
  type Fleet,
  type FleetCluster,
  type RefusedWrite,
  type Slot,
} from '#planner';
import type { RemovalCause, WaveName, Write } from '#planner';
import type { Copy } from '#replica';
import { isReachable } from './availability.js';
import type { PolicyContent, RolloutContent } from './content.js';
import { dropsTemplate, informCouldHarm } from './ocm/hazards.js';
import { deliveryDigest, type ReplicaState } from './replica-state.js';
import { shapeOf } from './replica-writing.js';
import type { RestoredCopies } from './restored.js';
import type { Restraints } from './restraints.js';
import type { Member, Targeting } from './targeting.js';

/** What changes from one pass to the next. Policies are named `namespace/name`. */
export interface Observed {
  /** By cluster. */
  replicas(policy: string): ReadonlyMap<string, ReplicaState>;
  renewedAtMs(cluster: string): number | undefined;
  refusal(cluster: string): RefusedWrite | undefined;
  agentOn(cluster: string): AgentKind | undefined;
  /** Whether some policy there would lose objects if one that it depends on became NonCompliant. */
  hasDependents(cluster: string): boolean;
}

/** A slot with no copy stands for a replica that is to stay as it is. */
type CopySlot = Slot & { copy?: Copy };

/** The copy that a write is made from. */
export function copyOf({ slot, cluster }: Write): Copy {
  const { copy, policy } = slot as CopySlot;
  if (!copy) throw new Error(`policy ${policy} has no copy for ${cluster.name}`);
  return copy;
}

interface Column extends Member {
  policy: string;
  uid: string;
  content: PolicyContent | undefined;
  replicas: ReadonlyMap<string, ReplicaState>;
  /** A binding that overrides its remediation is being decided, so a missing override proves nothing. */
  overrideInDoubt: boolean;
  /** If the root only informs: the digest of its templates that act on delivery. */
  informsWith: string | undefined;
}

/** Sets what each cluster should hold beside what it does hold. */
export class FleetBuilder {
  readonly #columns: Column[];
  readonly #soaks: boolean;
  readonly #judgesHealth: boolean;
  readonly #shapes = new Map<string, string>();

  /** @param restored During a rollback, the copies that replace the current ones. */
  constructor(
    private readonly targeting: Targeting,
    private readonly content: RolloutContent,
    private readonly observed: Observed & { restraints: Restraints },
    private readonly restored?: RestoredCopies,
  ) {
    this.#judgesHealth = judgesHealth(content.rollout.strategy.written);
    this.#soaks = somewhere(content.rollout.strategy, ({ soakMs }) => soakMs);
    this.#columns = content.rollout.members.map((member) => {
      const { metadata, spec } = member.root;
      return {
        ...member,
        policy: metadata.name,
        uid: metadata.uid ?? '',
        content: content.members.get(metadata.name),
        replicas: observed.replicas(`${targeting.namespace}/${metadata.name}`),
        overrideInDoubt: member.reach.routes.some(
          ({ enforce, selection }) => enforce && selection.problem?.reason === 'WaitingForPlacement',
        ),
        informsWith: spec.remediationAction?.toLowerCase() === 'inform' ? deliveryDigest(spec) : undefined,
      };
    });
  }

  build(recordUID: string): Fleet {
    const { waves, name } = this.content.rollout;
    const placedSlot = (column: Column, cluster: string): Slot | undefined =>
      column.reach.clusters.get(cluster) === name ? this.#slot(column, cluster) : undefined;
    // The waves hold every cluster that this rollout governs, once each. So no set of a whole fleet's names is needed.
    const placed = waves.map(({ clusters, ...wave }) => ({
      ...wave,
      clusters: clusters.map((cluster) => this.#cluster(cluster, placedSlot)).filter((made) => !!made),
      offline: [] as FleetCluster[],
    }));
    const isPlaced = (cluster: string): boolean =>
      this.#columns.some(
        (column) => column.reach.clusters.get(cluster) === name && this.#copyFor(column, cluster),
      );
    const seen = new Set<string>();
    const gather = (
      names: Iterable<string>,
      slotOf: (column: Column, cluster: string) => Slot | undefined,
    ): FleetCluster[] => {
      const found: FleetCluster[] = [];
      for (const cluster of names) {
        const made = isPlaced(cluster) || seen.has(cluster) ? undefined : this.#cluster(cluster, slotOf);
        if (!made) continue;
        seen.add(cluster);
        found.push(made);
      }
      return found;
    };
    const offline = this.#columns.flatMap(({ reach }) =>
      gather(reach.offline.keys(), (column, cluster) =>
        column.reach.offline.get(cluster) === name ? this.#slot(column, cluster) : undefined,
      ),
    );
    for (const cluster of offline) {
      const recorded = cluster.slots[0]?.replica?.release?.wave;
      homeAmong(placed, recorded, this.#groupOf(cluster.name))?.offline.push(cluster);
    }
    const absent = this.#columns.flatMap(({ replicas }) =>
      gather(replicas.keys(), ({ policy, uid, replicas }, cluster) => {
        const replica = replicas.get(cluster);
        if (replica?.release?.record !== recordUID) return undefined;
        const { revision, enforces } = replica;
        return { policy, root: uid, revision, enforces, agent: this.#agentOn(cluster, replica), replica };
      }),
    );
    return this.observed.restraints.hasExceptions
      ? this.#setApart({ waves: placed, absent })
      : { waves: placed, absent };
  }

  /** Takes the slots that are under an exception out of the waves. */
  #setApart({ waves, absent }: Fleet): Fleet {
    const excepted: (FleetCluster & { group: string })[] = [];
    const rest = (cluster: FleetCluster, group: string): FleetCluster | [] => {
      const slots = cluster.slots.map((slot) => ({
        ...slot,
        exception: this.observed.restraints.exceptionOn(slot.policy, cluster.name),
      }));
      const others = slots.filter(({ exception }) => !exception);
      if (others.length < slots.length)
        excepted.push({ ...cluster, group, slots: slots.filter(({ exception }) => exception) });
      return others.length > 0 ? { ...cluster, slots: others } : [];
    };
    const kept = waves.map((wave) => ({
      ...wave,
      clusters: wave.clusters.flatMap((cluster) => rest(cluster, wave.group)),
      offline: wave.offline.flatMap((cluster) => rest(cluster, wave.group)),
    }));
    return { waves: kept, absent, excepted };
  }

  /** The cluster with one slot, for the emptied copy of a policy that is leaving it. */
  leaving(policy: string, cluster: string, removes: RemovalCause): FleetCluster | undefined {
    return this.#cluster(cluster, (column): CopySlot | undefined => {
      const copy = column.policy === policy ? column.content?.emptied : undefined;
      if (!copy) return undefined;
      const replica = column.replicas.get(cluster);
      const { revision } = copy;
      const agent = this.#agentOn(cluster, replica);
      return {
        policy,
        root: column.uid,
        revision,
        enforces: true,
        removes,
        agent,
        outdated: replica?.edited || (replica?.revision === revision && hasWrongTokens(agent, replica)),
        next: this.#nextOn(replica, copy),
        replica,
        copy,
      };
    });
  }

  #groupOf(name: string): string | undefined {
    const cluster = this.targeting.objects.cluster(name);
    const { stages } = this.content.rollout.strategy;
    if (stages) return stageOf(stages, cluster?.metadata.labels);
    const route = this.#columns
      .flatMap(({ reach }) => reach.routes)
      .find(({ rollout, selection }) => rollout === this.content.rollout.name && selection.offline.has(name));
    return cluster && route?.selection.groupOf(cluster);
  }

  #cluster(
    name: string,
    slotOf: (column: Column, cluster: string) => Slot | undefined,
  ): FleetCluster | undefined {
    const cluster = this.targeting.objects.cluster(name);
    if (!cluster) return undefined;
    const slots: Slot[] = [];
    for (const column of this.#columns) {
      const slot = slotOf(column, name);
      if (slot) slots.push(slot);
    }
    if (slots.length === 0) return undefined;
    const { ignored } = this.content.rollout.strategy;
    return {
      name,
      uid: cluster.metadata.uid ?? '',
      ignored: ignored !== undefined && matchesSelector(ignored, cluster.metadata.labels),
      reachable: isReachable(cluster),
      freeze: this.observed.restraints.freezeOn(name),
      renewedAtMs: this.#soaks ? this.observed.renewedAtMs(name) : undefined,
      refusal: this.observed.refusal(name),
      slots,
    };
  }

  #copyFor({ policy, content }: Column, cluster: string): Copy | undefined {
    return this.restored?.get(policy)?.get(cluster) ?? content?.copies.get(cluster);
  }

  #slot(column: Column, cluster: string): CopySlot | undefined {
    const { policy, uid: root } = column;
    const stored = this.restored?.get(policy)?.get(cluster);
    const copy = this.#copyFor(column, cluster);
    if (!copy) return undefined;
    const replica = column.replicas.get(cluster);
    const agent = this.#agentOn(cluster, replica);
    if (replica && isInDoubt(column, copy, replica))
      return { policy, root, revision: replica.revision, enforces: true, agent, replica };
    const delivered =
      replica?.delivered && deliveredTo(this.targeting.objects.cluster(cluster)?.metadata.uid, replica);
    const slot = {
      policy,
      root,
      revision: copy.revision,
      // Taking away a template that acts on delivery changes the cluster as much as delivering it did.
      enforces: copy.enforces || delivered !== undefined,
      harmless:
        delivered !== undefined &&
        !stored &&
        delivered === column.informsWith &&
        !column.reach.enforced.has(cluster),
      error: copy.error,
      awaits: copy.dependsOn.find((other) => this.#isHeld(other, cluster)),
      unstored: this.restored !== undefined && !stored,
      awaitsHealth: this.#judgesHealth && replica && lacksHealth(replica),
      ...(stored && { fallsBack: stored.fallsBack, guess: stored.guess }),
      outdated: replica && this.#isOutdated(replica, copy),
      next: this.#nextOn(replica, copy),
      agent,
      replica,
      copy,
    };
    return this.#besideOcm(slot, column, cluster);
  }

  #agentOn(cluster: string, replica: ReplicaState | undefined): AgentKind | undefined {
    return agentKindOf(replica?.agent) ?? this.observed.agentOn(cluster);
  }

  /** The slot with what differs on a cluster that runs OCM's agent, or might. */
  #besideOcm(slot: CopySlot, { root, policy, replicas }: Column, cluster: string): CopySlot {
    if (slot.agent === 'Tranche') return slot;
    const replica = replicas.get(cluster);
    const stored = this.restored?.get(policy)?.get(cluster);
    const spec = stored?.rootSpec ?? root.spec;
    const drops = !stored && replica?.revision !== slot.revision && dropsTemplate(replica, spec);
    return extended(slot, {
      cannotInform: informCouldHarm(replica, spec, this.observed.hasDependents(cluster)),
      outdated: replica && (slot.outdated || hasWrongTokens(slot.agent, replica)),
      // Even a switch to inform would prune there, so it waits for its turn.
      enforces: drops || slot.enforces,
      harmless: !drops && slot.harmless,
    });
  }

  #isOutdated({ edited, relabelled, release }: ReplicaState, copy: Copy): boolean {
    return edited === true || relabelled === true || release?.shape !== this.#shapeOf(copy);
  }

  #nextOn(replica: ReplicaState | undefined, copy: Copy): Slot['next'] {
    const next = replica?.release?.next;
    if (!next) return undefined;
    const isCurrent = next.revision === copy.revision && next.shape === this.#shapeOf(copy);
    return isCurrent && !replica.relabelled ? 'Current' : 'Stale';
  }

  #shapeOf(copy: Copy): string {
    let shape = this.#shapes.get(copy.metadataDigest);
    if (shape === undefined) {
      shape = shapeOf(copy, this.content.rollout.owner.spec.rolloutStrategy);
      this.#shapes.set(copy.metadataDigest, shape);
    }
    return shape;
  }

  /** Whether a dependency goes to this cluster under another rollout, which has yet to release it there. */
  #isHeld(dependency: string, cluster: string): boolean {
    const { rollout, dependencies, cycle } = this.content;
    const copy = dependencies.get(dependency)?.copies.get(cluster);
    // Under All a cycle holds nothing up, as in OCM. The other types stop for it.
    if (!copy || cycle?.includes(dependency)) return false;
    const together = this.#columns.some(
      ({ policy, reach }) =>
        dependency === `${rollout.namespace}/${policy}` && reach.clusters.get(cluster) === rollout.name,
    );
    const replica = this.observed.replicas(dependency).get(cluster);
    return !together && (!replica || replica.waiting || replica.revision !== copy.revision);
  }
}

/** Whether a copy that only informs may yet turn out to be enforced by a binding. */
function isInDoubt({ overrideInDoubt }: Column, copy: Copy, { enforces, waiting }: ReplicaState): boolean {
  return overrideInDoubt && !copy.enforces && (enforces || waiting);
}

/** Tokens that another agent has no use for stay until the next write, so two agents cannot have them come and go. */
function hasWrongTokens(agent: AgentKind | undefined, { release, refusesTokens }: ReplicaState): boolean {
  return agent === 'OCM' && (!release?.tokens || (release.tokens === 'Sent' && refusesTokens === true));
}

function lacksHealth({ outcome, enforces, health, agent }: ReplicaState): boolean {
  return outcome === 'Succeeded' && enforces && health === undefined && can(agent, 'health');
}

/**
 * The wave of a cluster that is in no decision: the one that its replica records, if that is of its group. In doubt
 * it is the latest that could be, so that it gains no earlier turn.
 */
export function homeAmong<T extends WaveName>(
  waves: readonly T[],
  recorded: string | undefined,
  group?: string,
): T | undefined {
  const ofGroup = waves.filter((wave) =>
    group === undefined ? isInGroup(recorded, wave.group) : wave.group === group,
  );
  return ofGroup.find(({ name }) => name === recorded) ?? ofGroup.at(-1) ?? waves.at(-1);
}
