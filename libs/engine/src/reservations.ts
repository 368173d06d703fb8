import { enforces, type Policy } from '#api';
import { namedObjects, type NamedObject, type ReplicaState } from '#targeting';
import type { DesiredState } from './desired-state.js';
import { keyOf } from './keys.js';
import type { Ports } from './ports.js';

/** The roots that name each mark, and those that may name any. */
interface Namers {
  byMark: Map<string, Policy[]>;
  templated: Policy[];
}

/**
 * An object that one policy lets go of may be on its way to another, whose change the cluster has not been shown.
 * Only the hub knows both, so it names the object in the first one's assignment.
 */
export class Reservations {
  #namers: Namers | undefined;
  /** By `namespace/name`: the marks of what that policy's replicas have let go of. */
  readonly #dropped = new Map<string, ReadonlySet<string>>();

  constructor(
    private readonly ports: Ports,
    private readonly desiredState: DesiredState,
  ) {}

  /** Call this whenever a root changes. */
  invalidate(): void {
    this.#namers = undefined;
  }

  /** Notes what a policy has let go of, for `affectedBy`. */
  track(policy: string, replicas: readonly ReplicaState[]): void {
    if (replicas.length === 0) this.#dropped.delete(policy);
    else this.#dropped.set(policy, new Set(replicas.flatMap(droppedBy)));
  }

  /** The policies that have let go of something that this root may name. */
  affectedBy(root: Policy): string[] {
    if (this.#dropped.size === 0) return [];
    const objects = namedObjects(root.spec);
    return [...this.#dropped].flatMap(([policy, marks]) =>
      objects.some(({ mark, templated }) => templated || marks.has(mark)) ? policy : [],
    );
  }

  /** The keys of those `dropped` objects that another policy enforces on the replica's cluster, or is about to. */
  async of(
    { policy, cluster, release }: Pick<ReplicaState, 'policy' | 'cluster' | 'release'>,
    dropped: readonly string[],
  ): Promise<string[]> {
    if (dropped.length === 0) return [];
    const { byMark, templated } = (this.#namers ??= this.#index());
    const marks = new Set(dropped);
    const before = new Set(release?.reserved);
    const keys = new Set<string>();
    for (const root of new Set([...dropped.flatMap((mark) => byMark.get(mark) ?? []), ...templated])) {
      if (keyOf(root) === policy) continue;
      const takes = this.#enforcesOn(root, cluster);
      for (const { key, mark } of takes ? await this.#objectsOn(root, cluster) : namedObjects(root.spec)) {
        // A placement in flux must not lift a reservation, since that deletes the object.
        if (marks.has(mark) && (takes || before.has(key))) keys.add(key);
      }
    }
    return [...keys].sort();
  }

  #enforcesOn({ metadata: { namespace = '', name }, spec }: Policy, cluster: string): boolean {
    const { clusters, offline, enforced } = this.desiredState.targeting(namespace).reach(name);
    return (clusters.has(cluster) || offline.has(cluster)) && (enforces(spec) || enforced.has(cluster));
  }

  async #objectsOn(root: Policy, cluster: string): Promise<readonly NamedObject[]> {
    const objects = namedObjects(root.spec);
    if (!objects.some(({ templated }) => templated)) return objects;
    const rendered = await this.desiredState
      .content(keyOf(root))
      .then((content) => content?.copies.get(cluster)?.content())
      // A policy that cannot be rendered, perhaps another tenant's, must not hold this one up.
      .catch(() => undefined);
    return rendered ? namedObjects(rendered.spec) : objects;
  }

  #index(): Namers {
    const namers: Namers = { byMark: new Map(), templated: [] };
    for (const root of this.ports.desired.cached.Policy.list()) {
      const objects = namedObjects(root.spec);
      if (objects.some(({ templated }) => templated)) namers.templated.push(root);
      for (const mark of new Set(objects.map((object) => object.mark))) {
        const roots = namers.byMark.get(mark) ?? [];
        roots.push(root);
        namers.byMark.set(mark, roots);
      }
    }
    return namers;
  }
}

/** The marks of the objects that a replica's assignment may have its agent prune. */
export function droppedBy({ removal, prunable, release }: ReplicaState): readonly string[] {
  const dropped = release?.dropped ?? [];
  if (!removal) return dropped;
  return removal.prune ? [...prunable, ...dropped] : [];
}
