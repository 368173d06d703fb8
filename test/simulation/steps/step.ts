import type { Site } from '../world/site.js';
import type { World } from '../world/world.js';

/** The numbers from which a step takes its particulars. 0 is the plainest choice, so that a history shrinks well. */
export interface Particulars {
  x: number;
  y: number;
}

/** Does something, and says what. Where that makes no sense now, it does nothing and gives no words. */
export type Deed = (world: World, particulars: Particulars) => string | false | undefined;

export function pick<T>(items: readonly T[], number: number): T {
  return items[number % items.length]!;
}

export function durationOf(number: number): number {
  return pick([8000, 2000, 30_000, 70_000], number);
}

/** A deed on one cluster, which `x` picks. */
export function onSite(deed: (site: Site, y: number, world: World) => ReturnType<Deed>): Deed {
  return (world, { x, y }) => {
    const site = pick([...world.sites.values()], x);
    return site && deed(site, y, world);
  };
}

/** A deed on one policy that exists, which `x` picks. */
export function onPolicy(deed: (policy: string, y: number, world: World) => ReturnType<Deed>): Deed {
  return (world, { x, y }) => {
    const policy = pick([...world.user.roots.keys()].reverse(), x);
    return world.user.roots.get(policy)!.state !== 'deleted' && deed(policy, y, world);
  };
}
