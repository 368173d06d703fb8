// What those who run the fleet do above the policies' authors.
import { KINDS } from '#api';
import { object } from '../../support/builders.js';
import type { Restraint } from '../oracle/facts.js';
import { GROUPS, policiesOf, rolloutOf, strategyOf } from '../setup.js';
import { NAMESPACE } from '../world/manifests.js';
import type { World } from '../world/world.js';
import { durationOf, onPolicy, onSite, pick, type Deed } from './step.js';

/** The setup's strategy, required of every policy, with the placement's groups for stages. */
export function govern({ user, setup, store }: World, approval = setup.approval): string | false {
  // A set that loses its strategy leaves its members to rollouts that the oracle does not follow.
  if (setup.type === 'All' || setup.policies === 'set') return false;
  user.fleetStrategy = { ...setup, approval };
  const stated = strategyOf(user.fleetStrategy);
  const spec = {
    mode: 'Required',
    stages: GROUPS.map((name) => ({ name, clusterSelector: { matchLabels: { environment: name } } })),
    rolloutStrategy: {
      ...stated,
      waitingClusters: stated.waitingClusters ?? 'Inform',
      removal: stated.removal ?? 'Immediate',
    },
  };
  store.apply(object(KINDS.FleetStrategy, 'company', { spec }));
  return `a FleetStrategy is required${approval ? `, with an approval of ${approval}` : ''}`;
}

/** It ends by its `until`, or by being deleted. */
function restrain(world: World, words: string, y: number, restraint: Restraint, item) {
  const { store, clock, oracle } = world;
  const durationMs = durationOf(y);
  const untilMs = clock.now() + durationMs + (y % 3 === 0 ? 600_000 : 0);
  const { namespace, name } = item.metadata;
  return world.during(words, durationMs, () => {
    const { restraints } = oracle.facts;
    restraint.untilMs = untilMs;
    restraints.now = [...restraints.now, restraint];
    store.apply({ ...item, spec: { ...item.spec, until: new Date(untilMs).toISOString(), reason: 'why' } });
    return () => {
      restraints.now = restraints.now.filter((each) => each !== restraint);
      if (clock.now() < untilMs) store.delete(item.kind, namespace ? `${namespace}/${name}` : name);
    };
  });
}

export const FLEET_RULES: Record<string, Deed> = {
  govern: (world) => !world.user.fleetStrategy && govern(world),
  regovern(world) {
    const { fleetStrategy } = world.user;
    return fleetStrategy && govern(world, fleetStrategy.approval ? world.setup.approval : 'prod');
  },
  ungovern({ user, store }) {
    if (!user.fleetStrategy) return false;
    user.fleetStrategy = undefined;
    store.delete('FleetStrategy', 'company');
    return 'the FleetStrategy is deleted';
  },
  freeze(world, { x, y }) {
    const group = pick([undefined, 'prod', 'canary'], x);
    const spec = { clusterSelector: group && { matchLabels: { environment: group } } };
    const freeze = object(KINDS.ChangeFreeze, group ?? 'all', { spec });
    const words = restrain(world, `a freeze holds ${group ?? 'all'}`, y, { action: 'Freeze', group }, freeze);
    // Most freezes would be over before any change met them.
    const withEdit = words && y < 40 && world.user.roots.get('web')!.state === 'enabled';
    return withEdit ? `${words}, and ${world.user.edit('web')}` : words;
  },
  except: onSite(({ name: cluster }, y, world) => {
    const action = y < 30 ? 'Hold' : 'Inform';
    const spec = { policies: policiesOf(world.setup), clusters: [cluster], action };
    const exception = object(KINDS.PolicyException, `${NAMESPACE}/${cluster}`, { spec });
    const words = restrain(world, `an exception is for ${cluster}`, y, { action, cluster }, exception);
    return words && `${words}, to ${action}`;
  }),
  skip: onPolicy((policy, y, { user, setup, sites }) => {
    const [rollout, cluster] = [rolloutOf(setup, policy), pick([...sites.keys()], y)];
    return cluster && user.order(rollout, 'skip', cluster) && `skip ${cluster} in ${rollout}`;
  }),
  expedite: onPolicy((policy, _, { user, setup }) => {
    const rollout = rolloutOf(setup, policy);
    return user.order(rollout, 'expedite') && `expedite ${rollout}`;
  }),
};
