// What happens to the clusters.
import { KINDS } from '#api';
import { groupOfName, GROUPS, type ClusterSetup } from '../setup.js';
import { HEALTH, onCluster } from '../world/manifests.js';
import type { Site } from '../world/site.js';
import type { World } from '../world/world.js';
import { durationOf, onSite, pick, type Deed } from './step.js';

const NAMES = ['p2', 'c2', 's1', 'p1', 'c1', 'p3'];

export function relabel(world: World, site: Site, labels: Record<string, string>): string | false {
  if (Object.entries(labels).every(([key, value]) => site.labels[key] === value)) return false;
  site.labels = { ...site.labels, ...labels };
  announce(world, site);
  return `label ${site.name} ${Object.entries(labels)
    .map((pair) => pair.join('='))
    .join(' ')}`;
}

export function announce(world: World, site: Site) {
  if (world.sites.get(site.name) !== site || world.isOn(`${site.name} is made again with no labels`)) return;
  world.register(site);
  world.decide();
}

/** An episode in which the agent cannot follow its hub. */
export function outage(
  world: World,
  site: Site,
  words: string,
  durationMs: number,
  set: (isOn: boolean) => void,
) {
  const { name } = site;
  const turn = (isOn: boolean) => {
    if (world.sites.get(name) !== site) return;
    world.oracle.setOutage(name, words, isOn);
    set(isOn);
  };
  return world.during(`${name} ${words}`, durationMs, () => (turn(true), () => turn(false)));
}

function join(fleet: 'in' | 'extra'): Deed {
  return (world, { x, y }) => {
    const name = pick(
      NAMES.filter((each) => !world.sites.has(each)),
      x,
    );
    if (!name) return false;
    const agent = pick([world.setup.clusters[0]!.agent, 'current', 'scripted'] as const, y);
    const usesGateway = world.setup.gateway && agent === 'current' && y < 40;
    world.join({ name, group: groupOfName(name), agent, fleet, usesGateway });
    world.decide();
    return `${name} joins, labelled ${fleet}, with the ${agent} agent${usesGateway ? ' on a gateway' : ''}`;
  };
}

export const FLEET: Record<string, Deed> = {
  join: join('in'),
  joinOutside: join('extra'),
  leave: onSite((site, _, world) => relabel(world, site, { fleet: 'out' })),
  return: (world, { x }) => {
    const site = pick(
      [...world.sites.values()].filter(({ labels }) => labels.fleet === 'out'),
      x,
    );
    return site && relabel(world, site, { fleet: 'in' });
  },
  regroup: onSite((site, y, world) => relabel(world, site, { environment: pick(GROUPS, y) })),
  customise: onSite(
    (site, _, world) =>
      world.setup.templated && relabel(world, site, { own: site.labels.own === 'o0' ? 'o1' : 'o0' }),
  ),
  detach: onSite(({ name, agent }, _, world) => {
    if (world.sites.size < 2 || world.isOn(`${name} is made again with no labels`)) return false;
    agent.kill();
    world.sites.delete(name);
    world.oracle.forget(name);
    world.store.delete('ManagedCluster', name);
    // Its namespace goes with it.
    for (const { kind, metadata } of world.store.list(undefined, name))
      world.store.delete(kind, `${name}/${metadata.name}`);
    world.decide();
    return `${name} is detached for good`;
  }),

  /** A new cluster takes over the name, and finds the old one's replicas. */
  replace: onSite(({ name, kind, labels, agent, usesGateway }, _, world) => {
    if (world.hasEpisodeOf(name)) return false;
    agent.kill();
    world.store.delete('ManagedCluster', name);
    const fleet = labels.fleet as ClusterSetup['fleet'];
    const site = world.join({ name, group: labels.environment!, agent: kind, fleet, usesGateway });
    relabel(world, site, labels);
    world.decide();
    return `a new cluster takes the name ${name}`;
  }),

  cut: onSite(
    (site, y, world) =>
      !world.isOn(`${site.name} is offline`) &&
      outage(world, site, 'is cut off', durationOf(y), (isOn) => site.agent.setCut(isOn)),
  ),
  offline: onSite(
    (site, y, world) =>
      !world.isOn(`${site.name} is cut off`) &&
      outage(world, site, 'is offline', 2 * durationOf(y + 2), (isOn) => {
        site.agent.setCut(isOn);
        site.reachable = !isOn;
        announce(world, site);
      }),
  ),
  stopAgent: onSite((site, y, world) =>
    outage(world, site, 'has no agent', durationOf(y), (isOn) =>
      isOn ? site.agent.kill() : site.agent.start(),
    ),
  ),
  restartAgent: onSite((site, _, world) =>
    outage(world, site, 'has no agent', 0, (isOn) => (isOn ? site.agent.kill() : site.agent.start())),
  ),
  serverDown: onSite((site, y, world) =>
    outage(world, site, 'has no API server', durationOf(y + 2), (isOn) => (site.api.down = isOn)),
  ),
  forbid: onSite((site, y, world) =>
    outage(world, site, 'forbids writes', durationOf(y + 2), (isOn) => {
      site.forbids = isOn;
      site.agent.wake?.();
    }),
  ),
  sicken: onSite(
    ({ name, api }, y, world: World) =>
      world.setup.probed &&
      world.during(`${name} is sick`, durationOf(y), () => {
        api.delete(KINDS.ConfigMap, onCluster(HEALTH).metadata);
        return () => api.put(onCluster(HEALTH));
      }),
  ),
  restartContainer: onSite(
    ({ name, workloads }) => workloads.restart('web') && `a container restarts on ${name}`,
  ),
  drift: onSite(({ name, api }, _, { setup }) => {
    const live = api.get(KINDS.ConfigMap, onCluster('web').metadata);
    if (!live || setup.content !== 'ConfigMap') return false;
    api.put({ ...live, data: { mark: 'drifted' } });
    return `someone changes the ConfigMap on ${name}`;
  }),
  quirk: onSite(({ name, kind, agent }, y, world) => {
    const quirk = pick(['Pending', 'Stale'], y >> 2);
    const set = (value?: string) => Object.assign(agent, { quirk: value }).wake();
    return (
      kind === 'scripted' &&
      world.during(`${name} reports ${quirk}`, durationOf(y), () => (set(quirk), () => set()))
    );
  }),
  badMetric: (world, { y }) =>
    world.setup.check &&
    world.during(
      'the metric is bad',
      durationOf(y),
      () => ((world.hubs.metricIsGood = false), () => (world.hubs.metricIsGood = true)),
    ),
};
