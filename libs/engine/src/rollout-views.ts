import { clusterViews, type ClusterView } from '#planner';
import type { DesiredState } from './desired-state.js';
import { splitKey } from './keys.js';
import type { Planning, Planned } from './planning.js';
import type { Records } from './records.js';
import type { Ports } from './ports.js';
import type { Workload } from './workload.js';

/** A view is dropped after this long, so that deadlines show as they pass and an idle hub holds none. */
const KEEP_MS = 1000;

interface View {
  planned: Promise<Planned | undefined>;
  clusters?: readonly ClusterView[];
}

/** Where every cluster of a rollout stands, worked out from this hub's caches. Any hub can answer. */
export class RolloutViews {
  readonly #views = new Map<string, View>();
  /** Those that wait for their turn. No change can outdate them, and any more would keep passes waiting. */
  readonly #unbegun = new Map<string, View>();
  /** The rollouts that have not changed since their pass began. */
  readonly #unchanged = new Set<string>();
  readonly #listeners = new Set<(namespace: string, name: string) => void>();

  constructor(
    private readonly ports: Ports,
    private readonly desiredState: DesiredState,
    private readonly records: Records,
    private readonly planning: Planning,
    private readonly workload: Workload,
  ) {}

  /** Complete, in wave order. Undefined if there is no such rollout. */
  async clusters(namespace: string, name: string): Promise<readonly ClusterView[] | undefined> {
    const view = this.#view(`${namespace}/${name}`);
    const planned = await view.planned;
    return planned && (view.clusters ??= clusterViews(planned.plan.progress));
  }

  /** A plan to look at. Nothing of it is stored or acted on. */
  planned(key: string): Promise<Planned | undefined> {
    return this.#view(key).planned;
  }

  /** Call this as a pass begins. What it gives shows that pass's plan, if nothing has changed since, and so saves another. */
  follow(key: string): (planned: Planned | undefined) => void {
    this.#unchanged.add(key);
    return (planned) => {
      if (this.#unchanged.delete(key) && planned) this.#keep(key, { planned: Promise.resolve(planned) });
    };
  }

  /** The listener runs whenever a rollout's clusters may have changed, which is often. */
  onChange(listener: (namespace: string, name: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  invalidate(key: string): void {
    this.#views.delete(key);
    this.#unchanged.delete(key);
    if (this.#listeners.size === 0) return;
    const { namespace, name } = splitKey(key);
    for (const listener of this.#listeners) listener(namespace, name);
  }

  #view(key: string): View {
    const known = this.#views.get(key) ?? this.#unbegun.get(key);
    if (known) return known;
    const view: View = { planned: Promise.resolve(undefined) };
    let hasBegun = false;
    view.planned = this.workload.inTurn(key, () => {
      hasBegun = true;
      this.#unbegun.delete(key);
      this.#keep(key, view);
      return this.#plan(key);
    });
    if (!hasBegun) this.#unbegun.set(key, view);
    return view;
  }

  #keep(key: string, view: View): void {
    this.#views.set(key, view);
    this.ports.clock.after(KEEP_MS, () => this.#views.get(key) === view && this.#views.delete(key));
  }

  async #plan(key: string): Promise<Planned | undefined> {
    const entry = this.records.latest(key) && (await this.desiredState.entry(key));
    const basis = this.records.latest(key);
    return entry && basis?.status ? this.planning.run(entry, basis) : undefined;
  }
}
