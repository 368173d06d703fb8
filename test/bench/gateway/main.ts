// Times rollouts through the gateway: npm run bench:gateway -- [--sizes 10000,100000] [--held 47] [--floor 10000]
import { parseArgs } from 'node:util';
import { timeFloor } from '../fleet/floor.js';
import { timeIdleGates } from '../fleet/gates.js';
import { benchPolicy, Rig } from '../fleet/rig.js';
import { GatewayRig } from './rig.js';
import { JOINERS, Steps, WAVES } from './steps.js';

const { values } = parseArgs({
  options: {
    sizes: { type: 'string', default: '10000' },
    // How many policies every cluster has before anything is timed.
    held: { type: 'string', default: '0' },
    // The size at which to time the bare Kubernetes writes, or 0.
    floor: { type: 'string', default: '10000' },
    lease: { type: 'string', default: '600' },
  },
});
const sizes = values.sizes.split(',').map(Number);
const [held, floor, lease] = [values.held, values.floor, values.lease].map(Number);
const CASES = [
  { title: 'All', waves: 1 },
  { title: 'Ten waves', waves: WAVES },
];

async function timeFloors(size: number) {
  const rig = new Rig();
  try {
    await rig.start();
    await rig.grow(size);
    for (const { title, waves } of CASES) {
      await rig.wipe();
      const seconds = await timeFloor(rig, [benchPolicy('floor', waves > 1).policy], waves);
      console.log(`${title}, ${size} clusters, bare Kubernetes writes: ${seconds.toFixed(1)} s`);
    }
  } finally {
    await rig.sandbox.stop();
  }
}

async function timeSize(size: number) {
  const readySeconds = await rig.clone(size - rig.names.length - JOINERS - 1);
  console.log(`A new hub is ready, with ${steps.policies} policies: ${readySeconds.toFixed(1)} s`);
  await steps.join(JOINERS);
  await steps.join(1);
  await steps.deploy('All, to warm up', false);
  for (const { title, waves } of CASES) await steps.deploy(title, waves > 1);
  await steps.fleetPage();
  await steps.idle(lease);
  await steps.reconnect();
  steps.reportPeak();
}

if (floor > 0) await timeFloors(floor);
const rig = new GatewayRig(lease);
const steps = new Steps(rig);
try {
  await rig.start();
  if (held > 0) await steps.hold(held);
  for (const size of sizes) await timeSize(size);
  console.log(await timeIdleGates(rig));
} finally {
  await rig.sandbox.stop();
}
