// What happens to the database, to the gateways, and to the way by which a cluster reaches its hub.
import type { World } from '../world/world.js';
import { announce, outage } from './fleet.js';
import { durationOf, onSite, pick, type Deed } from './step.js';

const FREEZING_POINTS = [
  undefined,
  'renew',
  'answer to read',
  'answer to confirmation',
  'report',
  'answer to sync',
  'answer to report',
];

function databaseIs(state: 'down' | 'frozen', world: World, durationMs: number, atEnd?: () => void) {
  const { database } = world.gateway!;
  return (
    !world.isOn(`the database is ${state === 'down' ? 'frozen' : 'down'}`) &&
    world.during(`the database is ${state}`, durationMs, () => {
      database.state = state;
      return () => (atEnd?.(), (database.state = 'up'));
    })
  );
}

/** An episode of one gateway, or of both. `begin` returns what ends it. */
function onGateways(words: string, world: World, { x, y }, begin: (gateway) => () => void) {
  const side = world.gateway!;
  const struck = side.gateways.slice(0, pick([2, 2, 1], x >> 3));
  const durationMs = durationOf(y);
  const isBegun = world.during('gateways are struck', durationMs, () => {
    const ends = struck.map(begin);
    return () => (ends.forEach((end) => end()), side.review());
  });
  return isBegun && `${struck.length} of 2 gateways ${words}, for ${durationMs / 1000} s`;
}

export const GATEWAY: Record<string, Deed> = {
  databaseDown: (world, { y }) => databaseIs('down', world, durationOf(y)),
  databaseFrozen: (world, { y }) => databaseIs('frozen', world, durationOf(y)),
  databaseRestored(world, { x, y }) {
    const changes = pick([4, 1, 2, 8, Infinity], x);
    const words = databaseIs('down', world, pick([0, 2000, 30_000], y), () =>
      world.gateway!.database.restore(changes),
    );
    return words && `${words}, and is then restored to ${changes} changes ago`;
  },
  gatewayKilled: (world, particulars) =>
    onGateways('are killed', world, particulars, (gateway) => {
      gateway.isDown = true;
      for (const line of gateway.lines) line.close();
      return () => (gateway.isDown = false);
    }),
  gatewayFrozen(world, particulars) {
    const point = pick(FREEZING_POINTS, particulars.x);
    return onGateways(
      point ? `freeze at their next ${point}` : 'are frozen',
      world,
      particulars,
      (gateway) => {
        if (point) gateway.freezesAt = point;
        else gateway.freeze();
        return () => gateway.thaw();
      },
    );
  },
  reconnect({ gateway }) {
    const { lines } = gateway!;
    for (const line of lines) line.close();
    return lines.length > 0 && 'every agent loses its gateway at once';
  },
  /** The agent is stopped between `tranche join` and its start with the new flags. */
  move: onSite((site, y, world) => {
    if (site.kind !== 'current' || world.hasEpisodeOf(site.name)) return false;
    const words = outage(world, site, 'has no agent', pick([0, 2000, 8000], y), (isOn) => {
      if (!isOn) return site.agent.start();
      site.agent.kill();
      site.usesGateway = !site.usesGateway;
      world.oracle.onMoving(site.name);
      world.gateway!.review();
      announce(world, site);
    });
    return `${words}, as it moves to ${site.usesGateway ? 'a gateway' : 'the API server'}`;
  }),
};
