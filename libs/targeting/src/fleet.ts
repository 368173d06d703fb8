import { matchesSelector } from '#api';
import type { Fleet, Slot, Target } from '#planner';
import type { Copy } from '#replica';
import { isReachable } from './availability.js';
import type { PolicyContent, RolloutContent } from './content.js';
import type { ReplicaState } from './replica-state.js';
import { shapeOf } from './replica-writing.js';
import type { Member, Targeting } from './targeting.js';

/** What changes from one pass to the next. Policies are named `namespace/name`. */
export interface Observed {
  /** By cluster. */
  replicas(policy: string): ReadonlyMap<string, ReplicaState>;
  renewedAtMs(cluster: string): number | undefined;
  refusal(cluster: string): Target['refusal'];
}

interface Column extends Member {
  policy: string;
  content: PolicyContent | undefined;
  /** During a rollback, if the policy had a part in the last Succeeded rollout. */
  restored: PolicyContent | undefined;
  replicas: ReadonlyMap<string, ReplicaState>;
  /** A binding that overrides its remediation is being decided, so a missing override proves nothing. */
  overrideInDoubt: boolean;
}

/** Sets what each cluster should hold beside what it does hold. */
export class FleetBuilder {
  readonly #columns: Column[];
  readonly #shapes = new Map<string, string>();

  /** @param restored By member name, the copies of the last Succeeded rollout. They replace the current ones. */
  constructor(
    private readonly targeting: Targeting,
    private readonly content: RolloutContent,
    private readonly observed: Observed,
    private readonly restored?: ReadonlyMap<string, PolicyContent>,
  ) {
    this.#columns = content.rollout.members.map((member) => {
      const policy = member.root.metadata.name;
      return {
        ...member,
        policy,
        content: content.members.get(policy),
        restored: restored?.get(policy),
        replicas: observed.replicas(`${targeting.namespace}/${policy}`),
        overrideInDoubt: member.reach.routes.some(
          ({ enforce, selection }) => enforce && selection.problem?.reason === 'WaitingForPlacement',
        ),
      };
    });
  }

  build(recordUID: string): Fleet {
    const { waves, name } = this.content.rollout;
    const seen = new Set<string>();
    const target = (cluster: string, slotOf: (column: Column) => Slot | undefined): Target | undefined => {
      if (seen.has(cluster)) return undefined;
      const made = this.#target(cluster, slotOf);
      if (made) seen.add(cluster);
      return made;
    };
    const targets = (
      clusters: Iterable<string>,
      slotOf: (column: Column, cluster: string) => Slot | undefined,
    ): Target[] => {
      const found: Target[] = [];
      for (const cluster of clusters) {
        const made = target(cluster, (column) => slotOf(column, cluster));
        if (made) found.push(made);
      }
      return found;
    };
    const placed = waves.map(({ clusters, ...wave }) => ({
      ...wave,
      targets: targets(clusters, (column, cluster) =>
        column.reach.clusters.get(cluster) === name ? this.#slot(column, cluster) : undefined,
      ),
    }));
    const offline = this.#columns.flatMap(({ reach }) =>
      targets(reach.offline.keys(), (column, cluster) =>
        column.reach.offline.get(cluster) === name && column.replicas.has(cluster)
          ? this.#slot(column, cluster)
          : undefined,
      ),
    );
    const absent = this.#columns.flatMap(({ replicas }) =>
      targets(replicas.keys(), ({ policy, replicas }, cluster) => {
        const replica = replicas.get(cluster);
        if (replica?.release?.record !== recordUID) return undefined;
        return { policy, revision: replica.revision, enforces: replica.enforces, replica };
      }),
    );
    return { waves: placed, offline, absent };
  }

  #target(name: string, slotOf: (column: Column) => Slot | undefined): Target | undefined {
    const cluster = this.targeting.objects.cluster(name);
    if (!cluster) return undefined;
    const slots: Slot[] = [];
    for (const column of this.#columns) {
      const slot = slotOf(column);
      if (slot) slots.push(slot);
    }
    if (slots.length === 0) return undefined;
    const { ignored, soakMs } = this.content.rollout.strategy;
    return {
      name,
      uid: cluster.metadata.uid ?? '',
      ignored: ignored !== undefined && matchesSelector(ignored, cluster.metadata.labels),
      reachable: isReachable(cluster),
      renewedAtMs: soakMs > 0 ? this.observed.renewedAtMs(name) : undefined,
      refusal: this.observed.refusal(name),
      slots,
    };
  }

  #slot(column: Column, cluster: string): Slot | undefined {
    const copy = (column.restored ?? column.content)?.copies.get(cluster);
    if (!copy) return undefined;
    const { policy } = column;
    const replica = column.replicas.get(cluster);
    if (column.overrideInDoubt && !copy.enforces && replica && (replica.enforces || replica.waiting)) {
      return { policy, revision: replica.revision, enforces: true, awaits: undefined, replica };
    }
    return {
      policy,
      revision: copy.revision,
      enforces: copy.enforces,
      error: copy.error,
      awaits:
        copy.dependsOn.length > 0 ? copy.dependsOn.find((other) => this.#isHeld(other, cluster)) : undefined,
      noWayBack: this.restored !== undefined && !column.restored,
      fixed: column.restored !== undefined && copy.clusterDigest === '',
      outdated:
        replica && (replica.edited || replica.relabelled || replica.release?.shape !== this.#shape(copy)),
      replica,
    };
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

  #shape(copy: Copy): string {
    let shape = this.#shapes.get(copy.metadataDigest);
    if (shape === undefined) {
      shape = shapeOf(copy, this.content.rollout.owner.spec.rolloutStrategy);
      this.#shapes.set(copy.metadataDigest, shape);
    }
    return shape;
  }
}
