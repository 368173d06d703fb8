import type { PolicyRollout } from '#api';
import { clusterViews, progressOn, type ClusterView, type FleetProgress, type Slot } from '#planner';
import type { DesiredState, Entry } from './desired-state.js';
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

/** One cluster in one rollout. */
export interface Place {
  rollout: PolicyRollout;
  /** Absent, with no slots, where the rollout no longer reaches the cluster. */
  position: ClusterView | undefined;
  slots: readonly Slot[];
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

  /** A cluster is in every rollout, so where it has finished one, the rest of the fleet is not planned for it. */
  async placeOf(cluster: string, key: string): Promise<Place | undefined> {
    const read = (): Promise<[Entry, PolicyRollout] | undefined> => this.#inputs(key);
    const inputs = await (this.desiredState.hasEntry(key) ? read() : this.workload.inTurn(key, read));
    const alone = inputs && (await this.planning.finishedOn(cluster, ...inputs));
    if (alone) return placeIn(alone, cluster, inputs[1]);
    const planned = await this.planned(key);
    return planned && placeIn(planned.plan.progress, cluster, planned.basis);
  }

  /** A plan to look at. Nothing of it is stored or acted on. */
  planned(key: string): Promise<Planned | undefined> {
    return this.#view(key).planned;
  }

  /** Call this as a pass begins. What it gives shows that pass's plan, if nothing has changed since, and so saves another. */
  follow(key: string): (planned: Planned | undefined) => void {
    this.#unchanged.add(key);
    return (planned) => {
      const basis = this.#unchanged.delete(key) && this.records.latest(key);
      if (planned && basis) this.#keep(key, { planned: Promise.resolve({ ...planned, basis }) });
    };
  }

  /** The listener runs whenever a rollout's clusters may have changed, which is often. */
  onChange(listener: (namespace: string, name: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** @param isOwnRecord This hub stored the record, which outdates no plan that a pass has under way. */
  invalidate(key: string, isOwnRecord = false): void {
    this.#views.delete(key);
    if (!isOwnRecord) this.#unchanged.delete(key);
    if (this.#listeners.size === 0) return;
    const { namespace, name } = splitKey(key);
    for (const listener of this.#listeners) listener(namespace, name);
  }

  #view(key: string): View {
    const known = this.#views.get(key) ?? this.#unbegun.get(key);
    if (known) return known;
    const view: View = { planned: Promise.resolve(undefined) };
    this.#unbegun.set(key, view);
    view.planned = this.workload.inTurn(key, () => {
      this.#unbegun.delete(key);
      this.#keep(key, view);
      return this.#inputs(key).then((inputs) => inputs && this.planning.run(...inputs));
    });
    return view;
  }

  #keep(key: string, view: View): void {
    this.#views.set(key, view);
    this.ports.clock.after(KEEP_MS, () => this.#views.get(key) === view && this.#views.delete(key));
  }

  async #inputs(key: string): Promise<[Entry, PolicyRollout] | undefined> {
    const entry = this.records.latest(key) && (await this.desiredState.entry(key));
    const basis = this.records.latest(key);
    return entry && basis?.status ? [entry, basis] : undefined;
  }
}

function placeIn(progress: FleetProgress, name: string, rollout: PolicyRollout): Place {
  const slots = progressOn(progress, name).flatMap(({ cluster }) => cluster.slots);
  return { rollout, position: clusterViews(progress, name)[0], slots };
}
