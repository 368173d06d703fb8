// Times rollouts through the gateway: npm run bench:gateway -- [--sizes 10000,100000] [--policies 50] [--floor 10000]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { timeFloor } from '../fleet/floor.js';
import { benchPolicy, peakMebibytes, Rig } from '../fleet/rig.js';
import { rollOut } from '../fleet/runs.js';
import { eventually } from '../../support/polling.js';
import { GatewayRig, PATIENCE } from './rig.js';

const { values } = parseArgs({
  options: {
    sizes: { type: 'string', default: '10000' },
    // How many the largest fleet holds in the end.
    policies: { type: 'string', default: '2' },
    // The size at which to time the bare Kubernetes writes, or 0.
    floor: { type: 'string', default: '10000' },
    lease: { type: 'string', default: '60' },
  },
});
const CASES = [
  { title: 'All', waves: 1 },
  { title: 'Ten waves', waves: 10 },
];

async function timed(work: () => Promise<unknown>) {
  const startedMs = performance.now();
  await work();
  return `${((performance.now() - startedMs) / 1000).toFixed(1)} s`;
}

async function timeFloors(size: number) {
  const rig = new Rig();
  try {
    await rig.start();
    await rig.grow(size);
    for (const { title, waves } of CASES) {
      const seconds = await timeFloor(rig, [benchPolicy('floor', waves > 1).policy], waves);
      console.log(`${title}, ${size} clusters, bare Kubernetes writes: ${seconds.toFixed(1)} s`);
      await rig.wipe();
    }
  } finally {
    await rig.sandbox.stop();
  }
}

let policies = 0;
async function deploy(rig: GatewayRig, staged: boolean) {
  const { policy, binding } = benchPolicy(`policy-${policies++}`, staged);
  await rig.api.apply([binding]);
  return rollOut(rig, [policy]);
}

/** Until the hub has stopped writing. */
async function rest(rig: GatewayRig) {
  for (let before; before !== (before = (await rig.etcdWrites()) + (await rig.replicaVersions()));)
    await sleep(3000);
}

async function timeSize(rig: GatewayRig, size: number) {
  console.log(
    `Growing to ${size - 1} clusters, connected and placed: ${await timed(() => rig.grow(size - 1))}`,
  );
  console.log(`One more joins them: ${await timed(() => rig.grow(size))}`);
  for (const { title, waves } of CASES) {
    await rest(rig);
    const before = rig.cpu();
    const seconds = await deploy(rig, waves > 1);
    const shares = Object.entries(rig.cpu()).map(
      ([part, after]) => `${part} ${(((after - before[part]) * 1000) / size).toFixed(2)}`,
    );
    console.log(
      `${title}, ${size} clusters: ${seconds.toFixed(1)} s. CPU ms a cluster: ${shares.join(', ')}`,
    );
  }
}

async function timeTheRest(rig: GatewayRig) {
  while (policies < Number(values.policies)) await deploy(rig, false);
  await rest(rig);
  console.log(
    `Peak memory of the hub with ${policies} policies: ${peakMebibytes(rig.hub.service.pid).toFixed(0)} MiB`,
  );
  const [writes, versions] = [await rig.etcdWrites(), await rig.replicaVersions()];
  await sleep(Number(values.lease) * 1000);
  console.log(
    `Writes to etcd in one idle lease period: ${(await rig.etcdWrites()) === writes ? 'none' : 'some'}`,
  );

  const memory = () => rig.gateways.reduce((total, { service }) => total + peakMebibytes(service.pid), 0);
  await Promise.all(rig.gateways.map(({ service }) => service.kill()));
  let emptyMebibytes = 0;
  const time = await timed(async () => {
    await Promise.all(rig.gateways.map(({ service }) => service.start()));
    emptyMebibytes = memory();
    await eventually(async () => (await rig.connected()) === rig.size, PATIENCE);
  });
  const each = (((memory() - emptyMebibytes) * 1024) / rig.size).toFixed(0);
  const written = (await rig.replicaVersions()) === versions ? 'none' : 'some';
  console.log(
    `Every agent reconnects: ${time}, ${each} KiB a connection. Assignments or reports written: ${written}`,
  );
}

if (Number(values.floor) > 0) await timeFloors(Number(values.floor));
const rig = new GatewayRig(Number(values.lease));
try {
  await rig.start();
  for (const size of values.sizes.split(',').map(Number)) await timeSize(rig, size);
  await timeTheRest(rig);
} finally {
  await rig.sandbox.stop();
}
