import { gatherContent, renderPolicy, Targeting } from '#targeting';
import type { HubObjects, PolicyContent, RolloutContent } from '#targeting';
import { splitKey } from './keys.js';
import type { Ports } from './ports.js';

export interface Entry {
  targeting: Targeting;
  content: RolloutContent;
  /** The desired state's edition at the namespace's last change. A live read that began no earlier can confirm it. */
  edition: number;
}

type Rendered = Promise<PolicyContent | undefined>;

interface Shelf {
  edition: number;
  targeting: Targeting;
  policies: Map<string, Rendered>;
  rollouts: Map<string, { content: Promise<RolloutContent>; madeFrom: Map<string, Rendered> }>;
}

/** What each rollout delivers, and to whom. It is worked out when asked for, and kept until `Triggers` drops it. */
export class DesiredState {
  readonly objects: HubObjects;
  readonly #shelves = new Map<string, Shelf>();
  readonly #dependents = new Map<string, Set<string>>();
  readonly #finished = new WeakSet<Rendered>();
  #edition = 0;

  constructor(private readonly ports: Pick<Ports, 'desired' | 'rendering'>) {
    const { cached, decisions, builtinPlacement } = ports.desired;
    this.objects = {
      builtinPlacement,
      policy: (namespace, name) => cached.Policy.get(`${namespace}/${name}`),
      policySets: (namespace) => cached.PolicySet.inNamespace(namespace),
      bindings: (namespace) => cached.PlacementBinding.inNamespace(namespace),
      placement: (namespace, name) => cached.Placement.get(`${namespace}/${name}`),
      decisions,
      placementRule: (namespace, name) => cached.PlacementRule.get(`${namespace}/${name}`),
      cluster: (name) => cached.ManagedCluster.get(name),
      clusters: () => cached.ManagedCluster.list(),
      clusterSet: (name) => cached.ManagedClusterSet.get(name),
      clusterSetBindings: (namespace) => cached.ManagedClusterSetBinding.inNamespace(namespace),
      namespace: (name) => cached.Namespace.get(name),
      fleetStrategies: () => cached.FleetStrategy.list(),
      freezes: () => cached.ChangeFreeze.list(),
      exceptions: (namespace) => cached.PolicyException.inNamespace(namespace),
    };
  }

  /** Rises whenever something is worked out anew. A live read notes it as it begins. */
  get edition(): number {
    return this.#edition;
  }

  targeting(namespace: string): Targeting {
    return this.#shelf(namespace).targeting;
  }

  /** Undefined if no such rollout should exist. */
  async entry(key: string): Promise<Entry | undefined> {
    const { namespace, name } = splitKey(key);
    const { targeting, rollouts, edition } = this.#shelf(namespace);
    const rollout = targeting.rollout(name);
    if (!rollout) return undefined;
    let known = rollouts.get(name);
    if (!known || [...known.madeFrom].some(([policy, rendered]) => this.#render(policy) !== rendered)) {
      const madeFrom = new Map<string, Rendered>();
      const content = gatherContent(targeting, rollout, (policy) => {
        const rendered = this.#render(policy);
        madeFrom.set(policy, rendered);
        this.#dependents.set(policy, (this.#dependents.get(policy) ?? new Set<string>()).add(key));
        return rendered;
      });
      rollouts.set(name, (known = { content, madeFrom }));
    }
    return { targeting, content: await known.content, edition };
  }

  /** Whether `entry` has been asked for since the namespace last changed, so that asking again takes little time. */
  hasEntry(key: string): boolean {
    const { namespace, name } = splitKey(key);
    return this.#shelves.get(namespace)?.rollouts.has(name) ?? false;
  }

  /** One root's copies, by `namespace/name`. */
  content(policy: string): Promise<PolicyContent | undefined> {
    return this.#render(policy);
  }

  /** Whether one root's copies are at hand, so that asking for them takes no time. */
  isRendered(namespace: string, name: string): boolean {
    const rendered = this.#shelves.get(namespace)?.policies.get(name);
    return rendered !== undefined && this.#finished.has(rendered);
  }

  /** The keys of rollouts that have delivered or depended on a policy, which is named `namespace/name`. */
  rolloutsUsing(policy: string): Iterable<string> {
    return this.#dependents.get(policy) ?? [];
  }

  dropPolicy(namespace: string, name: string): void {
    const shelf = this.#shelves.get(namespace);
    if (shelf?.policies.delete(name)) shelf.edition = ++this.#edition;
  }

  /** Keeps their policies' copies, which no strategy bears on. */
  dropRollouts(namespaces: Iterable<string>): void {
    for (const namespace of new Set(namespaces)) {
      const policies = this.#shelves.get(namespace)?.policies;
      this.drop(namespace);
      if (policies) this.#shelf(namespace).policies = policies;
    }
  }

  /** With no namespace, all of them. */
  drop(namespace?: string): void {
    if (namespace === undefined) this.#shelves.clear();
    else this.#shelves.delete(namespace);
  }

  forget(key: string): void {
    for (const [policy, keys] of this.#dependents) {
      if (keys.delete(key) && keys.size === 0) this.#dependents.delete(policy);
    }
    const { namespace } = splitKey(key);
    if (this.#shelves.get(namespace)?.rollouts.size === 0) this.drop(namespace);
  }

  #shelf(namespace: string): Shelf {
    let shelf = this.#shelves.get(namespace);
    if (!shelf) {
      const targeting = new Targeting(this.objects, namespace);
      shelf = { edition: ++this.#edition, targeting, policies: new Map(), rollouts: new Map() };
      this.#shelves.set(namespace, shelf);
    }
    return shelf;
  }

  #render(policy: string): Rendered {
    const { namespace, name } = splitKey(policy);
    const { targeting, policies } = this.#shelf(namespace);
    let rendered = policies.get(name);
    if (!rendered) {
      const root = targeting.root(name);
      rendered = root
        ? renderPolicy(targeting, this.ports.rendering.sourceOf(root), this.ports.rendering)
        : Promise.resolve(undefined);
      policies.set(name, rendered);
      const started = rendered;
      started.then(
        () => this.#finished.add(started),
        // A look-up that failed for now is tried again by the next pass.
        () => policies.get(name) === started && policies.delete(name),
      );
    }
    return rendered;
  }
}
