// What goes wrong on the hub, by a machine's fault or a person's.
import { LABELS } from '#api';
import { keyOf } from '#engine';
import { GRACE_MS, rolloutOf } from '../setup.js';
import { BINDING_CRD, managedCluster, NAMESPACE } from '../world/manifests.js';
import { newCluster } from '../world/site.js';
import type { World } from '../world/world.js';
import { durationOf, onPolicy, onSite, pick, type Deed } from './step.js';

const KINDS = [
  'Replica',
  'Policy',
  'PolicyRollout',
  'PlacementDecision',
  'ManagedCluster',
  'Lease',
  'ConfigMap',
  'PlacementBinding',
  'Placement',
  'PolicySet',
];
/** More than an agent and its twin write while they settle which of them stays. */
const MOST_TWIN_REPORTS = 20;

function failing(world: World, words: string, durationMs: number, fault) {
  return world.during(
    words,
    durationMs,
    () => (world.hubs.faults.add(fault), () => world.hubs.faults.delete(fault)),
  );
}

function onReplica(words: string, change: (replica, world: World) => unknown): Deed {
  return onSite(({ name }, y, world) => {
    const replica = pick(world.store.list('Policy', name), y);
    return replica && change(replica, world) !== false && `someone ${words} replica ${keyOf(replica)}`;
  });
}

function isStaying({ user }: World): boolean {
  return [...user.roots.values()].every(({ state }) => state !== 'deleted');
}

export const ACCIDENTS: Record<string, Deed> = {
  hubDown: (world, { y }) =>
    world.during(
      'the hub is down',
      durationOf(y),
      () => (world.hubs.stop(), () => world.hubs.running.length || world.hubs.start()),
    ),
  /** In the middle of a pass. */
  crash: (world, { x }) => {
    let writesLeft = x % 5;
    const words = `the hub crashes and restarts after ${writesLeft} more writes`;
    return failing(world, words, 30_000, ({ verb }) => {
      if (verb === 'get' || verb === 'list' || writesLeft-- !== 0) return undefined;
      world.hubs.stop();
      world.clock.after(
        100,
        () =>
          world.hubs.running.length ||
          world.isOn('the hub is down') ||
          world.isOn('restoring') ||
          world.hubs.start(),
      );
      return 'Unavailable';
    });
  },
  secondHub: (world, { y }) =>
    world.hubs.running.length === 1 &&
    world.during('two hubs run', durationOf(y + 2), () => {
      world.hubs.start();
      return () => world.hubs.stop(world.hubs.running.slice(0, -1));
    }),
  lag: (world, { x, y }) => {
    const kind = pick(KINDS, x);
    const lagMs = pick([3000, 500, 15_000], y >> 2);
    return (
      world.during(
        `the cache of ${kind} lags`,
        durationOf(y),
        () => (world.hubs.lagsMs.set(kind, lagMs), () => world.hubs.lagsMs.delete(kind)),
      ) && `the cache of ${kind} lags by ${lagMs / 1000} s, for ${durationOf(y) / 1000} s`
    );
  },
  slowRequests: (world, { y }) =>
    world.during(
      'each request takes 20 ms',
      durationOf(y + 2),
      () => ((world.hubs.latencyMs = 20), () => (world.hubs.latencyMs = 0)),
    ),
  flakyServer: (world, { y }) =>
    failing(world, 'some requests get no answer', durationOf(y), () => {
      const luck = world.random();
      return luck < 0.1 ? 'Unanswered' : luck < 0.17 ? 'Unavailable' : undefined;
    }),
  refuseReplica: onSite(({ name }, y, world) =>
    failing(
      world,
      `writes to the replicas of ${name} are refused`,
      durationOf(y + 2),
      ({ verb, kind, key }) =>
        kind === 'Replica' && verb !== 'get' && verb !== 'list' && key.startsWith(`${name}/`)
          ? 'Refused'
          : undefined,
    ),
  ),
  refuseRevisions: (world, { y }) =>
    failing(world, 'ControllerRevisions are refused', durationOf(y + 2), ({ kind }) =>
      kind === 'ControllerRevision' ? 'Refused' : undefined,
    ),
  halfWritten: (world, { x, y }) => {
    const decision = pick(
      world.store.list('PlacementDecision').filter(({ status }) => status?.decisions?.length),
      x,
    );
    return (
      decision &&
      world.during('the decisions are half written', durationOf(y), () => {
        world.oracle.onDecisions({ whole: false });
        world.store.delete(decision.kind, keyOf(decision));
        return () => world.decide();
      })
    );
  },

  deleteRecord: onPolicy((policy, _, { store, setup }) => {
    const key = `${NAMESPACE}/${rolloutOf(setup, policy)}`;
    if (!store.get('PolicyRollout', key)) return false;
    store.delete('PolicyRollout', key);
    return `someone deletes PolicyRollout ${key}`;
  }),
  deleteRevisions({ store }) {
    const revisions = store.list('ControllerRevision');
    for (const revision of revisions) store.delete(revision.kind, keyOf(revision));
    return revisions.length > 0 && 'someone deletes the ControllerRevisions';
  },
  deleteReplica: onReplica('deletes', (replica, { store }) => store.delete('Policy', keyOf(replica))),
  unlabelReplica: onReplica('unlabels', (replica, { store }) => {
    const { [LABELS.rootPolicy]: had, ...labels } = replica.metadata.labels;
    return had !== undefined && store.update({ ...replica, metadata: { ...replica.metadata, labels } });
  }),
  enforceReplica: onReplica('sets to enforce the waiting', (replica, { store, random }) => {
    const { 'tranche.dev/waiting': waiting, ...rest } = replica.metadata.annotations;
    const annotations = random() < 0.5 ? rest : replica.metadata.annotations;
    const spec = { ...replica.spec, remediationAction: 'enforce' };
    return (
      waiting !== undefined &&
      store.update({ ...replica, metadata: { ...replica.metadata, annotations }, spec })
    );
  }),
  remakeCrd: (world, { y }) =>
    world.during('the PlacementBinding CRD is deleted', durationOf(y + 2), () => {
      const { store, user } = world;
      for (const binding of store.list('PlacementBinding')) store.delete(binding.kind, keyOf(binding));
      store.delete(BINDING_CRD.kind, keyOf(BINDING_CRD));
      // The bindings come back later than their CRD.
      const cancel = world.clock.after(1000, () => world.act(() => void store.apply(BINDING_CRD)));
      return () => (cancel(), store.apply(BINDING_CRD), user.applyBindings());
    }),
  remakeCluster: onSite((site, y, world) =>
    world.during(`${site.name} is made again with no labels`, GRACE_MS + durationOf(y), () => {
      const { store, clock } = world;
      store.delete('ManagedCluster', site.name);
      world.decide();
      const cancel = clock.after(2000, () =>
        world.act(() => (store.create(managedCluster(site.name, {}, true)), world.decide())),
      );
      return () => (cancel(), world.register(site), world.decide());
    }),
  ),
  /** As the manual has it: a new API server gets the saved objects, with new UIDs and no status. */
  restore(world, { x, y }) {
    const { store, hubs } = world;
    if (!isStaying(world)) return false;
    const late = pick([[], ['root'], ['PlacementBinding'], ['root', 'PolicyRollout', 'PlacementBinding']], x);
    world.endEpisodes();
    const words = world.during('restoring', late.length > 0 ? durationOf(y + 2) : 0, () => {
      world.byHand = true;
      hubs.stop();
      // A hub that is built anew needs an empty database.
      world.gateway?.database.restore(Infinity);
      const saved = store.list().filter(({ kind }) => kind !== 'PlacementDecision' && kind !== 'Lease');
      store.collectsGarbage = false;
      for (const object of store.list()) {
        if (object.metadata.finalizers)
          store.update({ ...object, metadata: { ...object.metadata, finalizers: undefined } });
        store.delete(object.kind, keyOf(object));
      }
      store.collectsGarbage = true;
      const isLate = ({ kind, metadata }) =>
        late.includes(kind === 'Policy' && metadata.namespace === NAMESPACE ? 'root' : kind);
      const put = (object) => {
        if (store.get(object.kind, keyOf(object))) return;
        store.create({
          ...object,
          metadata: { ...object.metadata, ownerReferences: undefined },
          status: undefined,
        });
      };
      saved.filter((object) => !isLate(object)).forEach(put);
      world.decide();
      if (late.length > 0) hubs.start();
      return () => (saved.filter(isLate).forEach(put), hubs.running.length || hubs.start());
    });
    return (
      words &&
      `the hub is restored from saved objects${late.length > 0 ? `; ${late.join(', ')} ${durationOf(y + 2) / 1000} s after the rest` : ''}`
    );
  },
  twin: onSite((site, _, world) => {
    const { oracle } = world;
    return (
      site.kind === 'current' &&
      oracle.isInTouch(site.name) &&
      world.during(`a second agent runs as ${site.name}`, 5000, () => {
        const twin = site.agent.twin(newCluster('twin', world));
        const reports = () => oracle.facts.slotsOn(site.name).reduce((sum, slot) => sum + slot.reports, 0);
        const before = reports();
        return () => {
          twin.kill();
          oracle.demand(
            reports() - before <= MOST_TWIN_REPORTS,
            `two agents overwrite the reports of ${site.name}`,
          );
        };
      })
    );
  }),
};
