// What happens to the database, to the gateways, and to the way by which a cluster reaches its hub.
import { policiesOf, rolloutOf } from '../setup.js';
import { NAMESPACE } from '../world/manifests.js';
import type { World } from '../world/world.js';
import { CHANGES } from './changes.js';
import { announce, FLEET, outage } from './fleet.js';
import { durationOf, onSite, pick, type Deed } from './step.js';

const FREEZING_POINTS = [
  undefined,
  'renew',
  'answer to read',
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
function onGateways(
  words: string,
  world: World,
  count: number,
  durationMs: number,
  begin: (gateway) => () => void,
) {
  const side = world.gateway!;
  const struck = side.gateways.slice(0, count);
  const isBegun = world.during('gateways are struck', durationMs, () => {
    const ends = struck.map(begin);
    return () => (ends.forEach((end) => end()), side.review());
  });
  return isBegun && `${struck.length} of 2 gateways ${words}, for ${durationMs / 1000} s`;
}

function freezeAt(point: string | undefined, world: World, count: number, durationMs: number) {
  return onGateways(
    point ? `freeze at their next ${point}` : 'are frozen',
    world,
    count,
    durationMs,
    (gateway) => {
      if (point) gateway.freezesAt = point;
      else gateway.freeze();
      return () => gateway.thaw();
    },
  );
}

function loseLatestAssignment(world: World) {
  const { database } = world.gateway!;
  const agesOf = (policy: string) => database.changesSinceAssignment(`${NAMESPACE}.${policy}`);
  const restore = () => database.restore(Math.min(...policiesOf(world.setup).map(agesOf)));
  const words = databaseIs('down', world, 2000, restore);
  return words && `${words}, and then loses its latest assignment`;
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
  gatewayKilled: (world, { x, y }) =>
    onGateways('are killed', world, pick([2, 1], x), durationOf(y), (gateway) => {
      gateway.isDown = true;
      for (const line of gateway.lines) line.close();
      return () => (gateway.isDown = false);
    }),
  gatewayFrozen: (world, { x, y }) =>
    freezeAt(pick(FREEZING_POINTS, x), world, pick([2, 2, 1], x >> 3), durationOf(y)),
  /** An agent renews as soon as it is connected again. It has given up on both gateways before they thaw. */
  lateRenewal(world, particulars) {
    const words = freezeAt('renew', world, 2, 45_000);
    return words && `${words}; ${GATEWAY.reconnect!(world, particulars) || 'no agent is connected'}`;
  },
  /** Longer than a confirmation may take, and shorter than an agent waits. */
  lateAnswer(world, particulars) {
    const words = freezeAt('answer to confirmation', world, 2, 14_000);
    return words && `${words}; ${CHANGES.edit!(world, particulars) || 'nothing is edited'}`;
  },
  /** The giver's rows are lost, while the taker's change waits unseen. */
  lostHandOver(world, particulars) {
    const { user, setup, gateway } = world;
    const [giver, taker] = [true, false].map(
      (has) => [...user.roots].find(([, { version }]) => version.hasParcel === has)?.[0],
    );
    if (!giver || !taker) return false;
    const { database } = gateway!;
    const restore = () => database.restore(database.changesSinceAssignment(`${NAMESPACE}.${giver}`));
    const words = databaseIs('down', world, 2000, restore);
    if (!words) return false;
    const paused = user.order(rolloutOf(setup, taker), 'pause') && `pause ${taker}`;
    const deeds = [paused, CHANGES.handOver!(world, particulars)].filter(Boolean);
    return [`${words}, and then loses the last assignment of ${giver}`, ...deeds].join('; ');
  },
  /** The first cluster goes offline, and the database is emptied. A set loses only its latest assignment. */
  lostWhileOffline(world, { y }) {
    const words =
      world.setup.policies === 'set'
        ? loseLatestAssignment(world)
        : GATEWAY.databaseRestored!(world, { x: 4, y: 1 });
    return words && [words, FLEET.offline!(world, { x: 0, y })].filter(Boolean).join('; ');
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
