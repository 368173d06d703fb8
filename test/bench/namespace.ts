// What a hub reads while many policies are applied to one namespace: npx tsx test/bench/namespace.ts [POLICIES...]
import { readFileSync } from 'node:fs';
import { KINDS, type Policy } from '#api';
import { binding, configMapPolicy, perGroup } from '../support/builders.js';
import { eventually } from '../support/polling.js';
import { World } from '../support/world.js';

const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [30, 300];

/** All that the process has read, from sockets too, as Linux counts it. */
function bytesRead(pid: number | undefined): number {
  return Number(/^rchar: (\d+)$/m.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))?.[1]);
}

for (const count of counts) {
  const world = new World();
  try {
    await world.start({});
    const { service } = await world.startHub();
    const fleet = await world.fleet({ canary: 1, prod: 1 });
    const { namespace } = fleet;
    const before = bytesRead(service.pid);
    for (let index = 0; index < count; index++) {
      const root = configMapPolicy(`${namespace}/p${index}`, { version: 'v1' }, perGroup());
      await fleet.apply(root, binding(root, fleet.placementName));
    }
    await eventually(
      async () => {
        const roots = await world.client.list<Policy>(KINDS.Policy, { namespace });
        return roots.every(({ status }) => status?.rolloutStatus === 'Succeeded');
      },
      { timeoutMs: 600_000 },
    );
    const megabytes = (bytesRead(service.pid) - before) / 1e6;
    console.log(
      `${count} policies: ${megabytes.toFixed(1)} MB, ${((megabytes * 1000) / count).toFixed(0)} KB each`,
    );
  } finally {
    await world.sandbox.stop();
  }
}
