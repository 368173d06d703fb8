import { LABELS } from '#api';
import { decidePlacements, MemoryStore } from '#engine/in-memory';
import { VirtualClock } from '#scheduling';
import type { Dice } from '../../chaos/dice.js';
import { Oracle } from '../oracle/oracle.js';
import type { Scene } from '../oracle/scene.js';
import type { ClusterSetup, Setup } from '../setup.js';
import { GatewaySide } from './gateway/gateway-side.js';
import { Hubs } from './hubs.js';
import { BINDING_CRD, managedCluster, SET_BINDING } from './manifests.js';
import { Site } from './site.js';
import { User } from './user.js';

const START_MS = Date.parse('2026-03-02T10:00:00Z');
const MOST_TIMERS_AT_ONCE = 5000;

/** Stops for good at a breach, and takes work that never lets time pass for one. */
class WatchfulClock extends VirtualClock {
  oracle?: Oracle;
  #instant = { atMs: 0, timers: 0 };

  override after(delayMs: number, run: () => void): () => void {
    if (this.#instant.atMs !== this.now()) this.#instant = { atMs: this.now(), timers: 0 };
    if (++this.#instant.timers > MOST_TIMERS_AT_ONCE)
      this.oracle?.demand(false, 'the work never comes to rest');
    return this.oracle?.breach ? () => undefined : super.after(delayMs, run);
  }
}

/** Something that is wrong for a while. */
interface Episode {
  end(): void;
  cancel(): void;
}

/** A hub's API server, the hub, the clusters and the user, on one virtual clock and under the oracle's eye. */
export class World implements Scene {
  readonly clock = new WatchfulClock(START_MS);
  readonly store = new MemoryStore(this.clock);
  readonly sites = new Map<string, Site>();
  readonly hubs = new Hubs(this);
  readonly gateway?: GatewaySide;
  readonly user: User;
  readonly oracle: Oracle;
  readonly story: string[] = [];
  byHand = false;
  actedAtMs = -Infinity;
  calmBeforeAct = false;
  readonly #episodes = new Map<string, Episode>();

  constructor(
    readonly setup: Setup,
    private readonly dice: Dice,
  ) {
    this.user = new User(this);
    this.clock.oracle = this.oracle = new Oracle(this);
    if (setup.gateway)
      this.gateway = new GatewaySide(this, {
        onRow: (replica, gone) => this.oracle.onWrite(replica, gone, 'row'),
        onLoss: (was, now) => this.act(() => this.oracle.onLoss(was, now)),
      });
    this.store.watch('*', (object, gone) => {
      this.oracle.onWrite(object, gone);
      if (gone && object.kind === 'ManagedCluster') this.gateway?.database.forget(object.metadata.name);
      const { name, namespace = '', labels } = object.metadata;
      if (object.kind !== 'Policy' || this.oracle.breach) return;
      this.sites.get(namespace)?.agent.hear(name, gone || !labels?.[LABELS.rootPolicy] ? undefined : object);
    });
  }

  readonly random = () => this.dice.between(0, 999_999) / 1_000_000;

  /** Applies the user's files and starts every process. */
  open() {
    const { user, setup } = this;
    this.act(() => {
      for (const object of [BINDING_CRD, SET_BINDING]) this.store.create(object);
      if (setup.templated) user.applyInputs();
      for (const cluster of setup.clusters) this.join(cluster);
      user.applyPlacement();
      for (const policy of user.roots.keys()) user.applyRoot(policy);
      if (setup.policies === 'set') user.applyOwner('app');
      user.applyBindings();
      this.hubs.start();
    });
  }

  close() {
    this.hubs.stop();
    for (const { agent } of this.sites.values()) agent.kill();
  }

  /** Runs what a person or an accident does. What it returns goes into the story. */
  act(deed: () => string | false | undefined | void): boolean {
    const nowMs = this.clock.now();
    this.calmBeforeAct = this.oracle.isCalm && nowMs > this.actedAtMs;
    this.actedAtMs = nowMs;
    this.byHand = true;
    const line = this.story.length;
    const words = deed();
    this.byHand = false;
    if (words) this.story.splice(line, 0, this.dated(words));
    return Boolean(words);
  }

  dated(words: string): string {
    return `${((this.clock.now() - START_MS) / 1000).toFixed(2).padStart(8)} s  ${words}`;
  }

  /** Begins an episode, unless one of this name is on. `begin` returns what ends it. */
  during(name: string, durationMs: number, begin: () => () => void): string | false {
    if (this.#episodes.has(name)) return false;
    const cancel = this.clock.after(durationMs, () => this.#end(name));
    this.#episodes.set(name, { end: begin(), cancel });
    return `${name}, for ${durationMs / 1000} s`;
  }

  isOn(episode: string): boolean {
    return this.#episodes.has(episode);
  }

  hasEpisodeOf(cluster: string): boolean {
    return [...this.#episodes.keys()].some((name) => name.split(' ').includes(cluster));
  }

  endEpisodes() {
    for (const name of [...this.#episodes.keys()]) this.#end(name);
  }

  /** Does not decide placements. */
  join(cluster: ClusterSetup): Site {
    const site = new Site(this, cluster);
    this.sites.set(site.name, site);
    this.oracle.watch(site);
    this.register(site);
    site.agent.start();
    return site;
  }

  /** Writes a cluster's ManagedCluster as it should be. */
  register({ name, labels, reachable, usesGateway }: Site) {
    const wanted = managedCluster(name, labels, reachable, usesGateway);
    // Applying it would keep an annotation that it no longer has.
    if (this.store.get(wanted.kind, name)) this.store.update(wanted);
    else this.store.create(wanted);
  }

  /** The placement controller's part. */
  decide() {
    decidePlacements(this.store);
    this.oracle.onDecisions({ whole: true });
  }

  #end(name: string) {
    const episode = this.#episodes.get(name)!;
    this.#episodes.delete(name);
    episode.cancel();
    this.act(() => (episode.end(), `over: ${name}`));
  }
}
