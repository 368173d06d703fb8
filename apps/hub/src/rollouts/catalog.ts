import { Inject, Injectable } from '@nestjs/common';
import { gatherContent, renderPolicy, Targeting } from '#targeting';
import type { HubObjects, PolicyContent, RolloutContent } from '#targeting';
import { BY_NAMESPACE, BY_PLACEMENT, HubCache } from '../cache/hub-cache.js';
import { HUB_OPTIONS, type HubOptions } from '../options.js';
import { Copies } from '../rendering/copies.js';
import { splitKey } from './keys.js';

export interface Entry {
  targeting: Targeting;
  content: RolloutContent;
}

type Rendered = Promise<PolicyContent | undefined>;

interface Shelf {
  targeting: Targeting;
  policies: Map<string, Rendered>;
  rollouts: Map<string, { content: Promise<RolloutContent>; madeFrom: Map<string, Rendered> }>;
}

/** What each rollout delivers, and to whom. It is worked out when asked for, and kept until `Triggers` drops it. */
@Injectable()
export class Catalog {
  readonly objects: HubObjects;
  readonly #shelves = new Map<string, Shelf>();
  readonly #dependents = new Map<string, Set<string>>();

  constructor(
    cache: HubCache,
    private readonly copies: Copies,
    @Inject(HUB_OPTIONS) options: HubOptions,
  ) {
    this.objects = {
      builtinPlacement: options.placement === 'builtin',
      policy: (namespace, name) => cache.policies.get({ namespace, name }),
      policySets: (namespace) => cache.policySets.byIndex(BY_NAMESPACE, namespace),
      bindings: (namespace) => cache.placementBindings.byIndex(BY_NAMESPACE, namespace),
      placement: (namespace, name) => cache.placements.get({ namespace, name }),
      decisions: (namespace, name) => cache.placementDecisions.byIndex(BY_PLACEMENT, `${namespace}/${name}`),
      placementRule: (namespace, name) => cache.placementRules.get({ namespace, name }),
      cluster: (name) => cache.clusters.get(name),
      clusters: () => cache.clusters.list(),
      clusterSet: (name) => cache.clusterSets.get(name),
      clusterSetBindings: (namespace) => cache.clusterSetBindings.byIndex(BY_NAMESPACE, namespace),
    };
  }

  targeting(namespace: string): Targeting {
    return this.#shelf(namespace).targeting;
  }

  /** Undefined if no such rollout should exist. */
  async entry(key: string): Promise<Entry | undefined> {
    const { namespace, name } = splitKey(key);
    const { targeting, rollouts } = this.#shelf(namespace);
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
    return { targeting, content: await known.content };
  }

  /** The keys of rollouts that have delivered or depended on a policy, which is named `namespace/name`. */
  rolloutsUsing(policy: string): Iterable<string> {
    return this.#dependents.get(policy) ?? [];
  }

  dropPolicy(namespace: string, name: string): void {
    this.#shelves.get(namespace)?.policies.delete(name);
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
      shelf = { targeting: new Targeting(this.objects, namespace), policies: new Map(), rollouts: new Map() };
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
        ? renderPolicy(targeting, this.copies.sourceOf(root), this.copies)
        : Promise.resolve(undefined);
      policies.set(name, rendered);
      // A look-up that failed for now is tried again by the next pass.
      rendered.catch(() => policies.get(name) === rendered && policies.delete(name));
    }
    return rendered;
  }
}
