// What a user does to the policies and their placement, and the orders that they give.
import { GROUPS, rolloutOf } from '../setup.js';
import { NAMESPACE } from '../world/manifests.js';
import type { World } from '../world/world.js';
import { onPolicy, pick, type Deed } from './step.js';

const isPlain = ({ setup }: World) => setup.content === 'ConfigMap';
const versionOf = ({ user }: World, policy: string) => user.roots.get(policy)!.version;

function order(kind: 'pause' | 'resume' | 'retry' | 'rollback' | 'approve'): Deed {
  return onPolicy((policy, y, { user, setup, sites }) => {
    const rollout = rolloutOf(setup, policy);
    const groups = GROUPS.filter((group) =>
      [...sites.values()].some(({ labels }) => labels.environment === group),
    );
    const group = kind === 'approve' ? pick([setup.approval ?? 'prod', ...groups.reverse()], y) : undefined;
    const by = y < 30 ? 'ann' : 'bob';
    return user.order(rollout, kind, group, by) && `${kind} ${rollout} ${group ? `${group}, by ${by}` : ''}`;
  });
}

function setStrategy(choice: 'none' | 'stated' | 'All'): Deed {
  return onPolicy((policy, y, { user, oracle }) => {
    const owner = user.ownerOf(policy);
    if (user.strategies.get(owner) === choice) return false;
    // The members of a set that has never had a strategy are policies apart, which other setups cover.
    if (choice === 'none' && owner !== policy && !oracle.facts.hasHadWaves(policy)) return false;
    user.strategies.set(owner, choice);
    const withEdit = y % 2 === 0;
    if (owner !== policy || !withEdit) user.applyOwner(owner);
    return `set the strategy of ${owner} to ${choice}${withEdit ? `, and ${user.edit(policy)}` : ''}`;
  });
}

export function revive(world: World, policy: string): string | false {
  const { user, store } = world;
  const root = user.roots.get(policy)!;
  // One that a finalizer keeps cannot be made again yet.
  if (root.state === 'enabled' || store.get('Policy', `${NAMESPACE}/${policy}`)?.metadata.deletionTimestamp)
    return false;
  // A root that is made again is another policy, which has had no waves that it could lose.
  const owner = user.ownerOf(policy);
  if (root.state === 'deleted' && (owner === policy || user.strategies.get(owner) === 'none')) {
    user.strategies.set(owner, 'stated');
    if (owner !== policy) user.applyOwner(owner);
  }
  root.state = 'enabled';
  user.applyRoot(policy);
  return `bring back ${policy}`;
}

function withdraw(state: 'deleted' | 'disabled'): Deed {
  return onPolicy((policy, _, { user }) => {
    user.roots.get(policy)!.state = state;
    user.applyRoot(policy);
    return `${policy} is ${state}`;
  });
}

export const CHANGES: Record<string, Deed> = {
  edit: onPolicy((policy, _, { user }) => user.edit(policy)),
  flawedEdit: onPolicy(
    (policy, y, world) =>
      isPlain(world) && world.user.edit(policy, { flaw: pick(['NonCompliant', 'Failed'] as const, y) }),
  ),
  brokenImage: onPolicy(
    (policy, _, { setup, user }) => setup.workloads && user.edit(policy, { flaw: 'Broken' }),
  ),
  switchRemediation: onPolicy(
    (policy, _, world) =>
      isPlain(world) && world.user.edit(policy, { enforces: !versionOf(world, policy).enforces }),
  ),
  flawedInform: onPolicy(
    (policy, _, world) => isPlain(world) && world.user.edit(policy, { enforces: false, flaw: 'Failed' }),
  ),
  switchPruning: onPolicy(
    (policy, _, world) =>
      isPlain(world) && world.user.edit(policy, { prunes: !versionOf(world, policy).prunes }),
  ),
  switchParcel: onPolicy(
    (policy, _, world) =>
      isPlain(world) && world.user.edit(policy, { hasParcel: !versionOf(world, policy).hasParcel }),
  ),
  handOver(world) {
    const { user } = world;
    const [taker, giver] = [...user.roots.values()].sort(
      (a, b) => Number(a.version.hasParcel) - Number(b.version.hasParcel),
    );
    if (!giver?.version.hasParcel || [taker!, giver].some(({ state }) => state === 'deleted')) return false;
    return `${user.edit(taker!.version.policy, { hasParcel: true })}, and ${user.edit(giver.version.policy, { hasParcel: false })}`;
  },
  revert: onPolicy((policy, y, { user }) => {
    const version = user.roots.get(policy)!.past.at(-2 - (y % 2));
    if (version) user.setVersion(version);
    return version && `revert ${policy} to ${version.name}`;
  }),
  input({ user, setup }, { x, y }) {
    if (!setup.templated) return false;
    const groups = pick([GROUPS, ['prod'], ['canary'], ['stage', 'prod']], x);
    const value = `i${(Number(user.inputs[groups[0]!]!.slice(1)) + 1 + (y % 2)) % 3}`;
    for (const group of groups) user.inputs[group] = value;
    user.applyInputs();
    return `what hub templates read for ${groups.join(', ')} becomes ${value}`;
  },
  dropStrategy: setStrategy('none'),
  stateStrategy: setStrategy('stated'),
  sayAll: setStrategy('All'),
  delete: withdraw('deleted'),
  disable: withdraw('disabled'),
  revive: (world, { x }) => revive(world, pick([...world.user.roots.keys()].reverse(), x)),
  switchBinding: onPolicy((policy, _, { user, store }) => {
    const owner = user.ownerOf(policy);
    if (store.list('CustomResourceDefinition').length === 0) return false;
    if (!user.unbound.delete(owner)) user.unbound.add(owner);
    user.applyBindings();
    return `${user.unbound.has(owner) ? 'unbind' : 'bind'} ${owner}`;
  }),
  widen: ({ user }) => !user.fleets.includes('extra') && place(user, ['in', 'extra']),
  narrow: ({ user }, { y }) =>
    place(user, pick([['in'], ['extra']], user.fleets.length > 1 ? y : user.fleets[0] === 'in' ? 1 : 0)),

  approve: order('approve'),
  pause: order('pause'),
  resume: order('resume'),
  retry: order('retry'),
  rollback: order('rollback'),
  confirm: ({ user, oracle }) =>
    [...oracle.facts.rollouts.keys()].filter((rollout) => user.order(rollout, 'confirm')).length > 0 &&
    'confirm the removal',
};

function place(user: World['user'], fleets: string[]): string {
  user.fleets = fleets;
  user.applyPlacement();
  return `the Placement chooses ${fleets.join(' and ')}`;
}
