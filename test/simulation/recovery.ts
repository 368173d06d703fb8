// Once the accidents stop and a person does what status asks for, everything must come right.
import { KINDS } from '#api';
import { markOf } from './oracle/replica.js';
import { isMet } from './oracle/truth.js';
import { groupOfName } from './setup.js';
import { revive } from './steps/changes.js';
import { govern } from './steps/fleet-rules.js';
import { relabel } from './steps/fleet.js';
import { onCluster } from './world/manifests.js';
import type { World } from './world/world.js';

const ROUND_MS = 11_000;
const MOST_ROUNDS = 120;

export async function recover(world: World) {
  const { oracle, clock } = world;
  world.endEpisodes();
  for (let round = 0; !oracle.breach; round++) {
    world.act(() => mend(world));
    await clock.advance(round === 0 ? 2000 : ROUND_MS);
    oracle.inspect();
    const unsettled = whatIsUnsettled(world);
    if (!unsettled && clock.now() >= oracle.lastWriteAtMs + 1500) return;
    oracle.demand(round < MOST_ROUNDS, `it never comes right: ${unsettled || 'the writes go on'}`);
  }
}

function mend(world: World): string {
  const { user, setup, oracle, sites } = world;
  const done: (string | false)[] = [];
  for (const [policy, { version, state }] of user.roots)
    if (version.flaw && state === 'enabled') done.push(user.edit(policy));
  // Another policy, or a set, cannot do without it.
  for (const policy of setup.policies === 'set' ? ['db', 'web'] : setup.depends ? ['db'] : []) {
    done.push(revive(world, policy));
    if (setup.depends && user.unbound.delete(policy)) done.push((user.applyBindings(), `bind ${policy}`));
  }
  if (setup.depends && !user.roots.get('db')!.version.enforces && user.roots.get('db')!.state === 'enabled')
    done.push(user.edit('db', { enforces: true }));

  for (const { name, policies } of oracle.facts.rollouts.values()) {
    const { status, spec } = user.record(name) ?? {};
    const order = (kind, group?: string, by?: string) =>
      done.push(user.order(name, kind, group, by) && `${kind} ${name} ${group ?? ''}`);
    if (!status) continue;
    if (status.removal) order('confirm');
    if (status.halt) order('retry');
    if (spec?.paused && status.message.includes('Resume')) order('resume');
    const asked = /\((\w+)\) waits for approval/.exec(status.message)?.[1];
    if (asked) for (const by of setup.carefulProd ? ['ann', 'bob'] : ['ann']) order('approve', asked, by);
    if (status.message.includes('Restore it')) done.push(govern(world));
    if (status.message.includes('Restore the strategy')) {
      const owner = user.ownerOf(policies[0] ?? 'web');
      user.strategies.set(owner, 'stated');
      user.applyOwner(owner);
      done.push(`restore the strategy of ${owner}`);
    }
    if (/Mandatory group \w+ has no clusters/.test(status.message)) {
      const site =
        [...sites.values()].find((each) => groupOfName(each.name) === setup.mandatory) ??
        [...sites.values()][0]!;
      done.push(relabel(world, site, { environment: setup.mandatory!, fleet: user.fleets[0]! }));
    }
  }
  return done.filter(Boolean).join('; ');
}

function whatIsUnsettled({ oracle: { facts }, sites, user }: World): string | undefined {
  const { versions, bound } = facts.desired.now;
  for (const site of sites.values()) {
    for (const slot of facts.slotsOn(site.name)) {
      const { policy, stored } = slot;
      const subject = `${policy} on ${site.name}`;
      // A set that has lost its strategy leaves each member to its own rollout.
      const status = facts.rolloutOf(policy).status.now ?? facts.rollouts.get(`policy-${policy}`)!.status.now;
      const why = `${status?.reason}: ${status?.message}`;
      if (!versions.has(policy) || !bound.has(policy) || !facts.place(site.name).now.selected) {
        // With its root gone, a replica that someone has touched may be waiting for the rest of a restore.
        // One that has lost its label is no longer the hub's.
        const mayStay = slot.disturbed && (user.roots.get(policy)!.state === 'deleted' || stored.now?.byHand);
        if (stored.now && !mayStay) return `${subject} is not removed (${why})`;
        const isLeft =
          site.kind === 'current' &&
          slot.owesPruning &&
          markOf(site.api.get(KINDS.ConfigMap, onCluster(policy).metadata));
        if (isLeft) return `${subject} is not pruned`;
        continue;
      }
      if (!facts.isCurrent(slot) || stored.now!.byHand) return `${subject} is not released (${why})`;
      if (stored.now!.acts && !isMet(site, stored.now!)) return `${subject} is not in force (${why})`;
      if (status?.rolloutStatus !== 'Succeeded' || status.removal)
        return `the rollout of ${policy} does not end (${why})`;
    }
  }
}
