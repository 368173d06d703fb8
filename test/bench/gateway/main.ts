// Times rollouts through the gateway: npm run bench:gateway -- [--sizes 10000,100000] [--held 47] [--floor 10000]
// [--only join,all]
import { parseArgs } from 'node:util';
import { timeFloor } from '../fleet/floor.js';
import { timeIdleGates } from '../fleet/gates.js';
import { benchPolicy, Rig } from '../fleet/rig.js';
import { GatewayRig, sum } from './rig.js';
import { JOINERS, Steps, WAVES } from './steps.js';

const { values } = parseArgs({
  options: {
    sizes: { type: 'string', default: '10000' },
    // How many policies every cluster has before anything is timed.
    held: { type: 'string', default: '0' },
    // The size at which to time the bare Kubernetes writes, or 0.
    floor: { type: 'string', default: '10000' },
    only: { type: 'string', default: 'crowd,join,warm,all,waves,pages,idle,reconnect,restart,gates' },
    lease: { type: 'string', default: '600' },
  },
});
const sizes = values.sizes.split(',').map(Number);
const [held, floor, lease] = [values.held, values.floor, values.lease].map(Number);
const wants = (step: string) => values.only.split(',').includes(step);
const CASES = [
  { id: 'all', title: 'All', waves: 1 },
  { id: 'waves', title: 'Ten waves', waves: WAVES },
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
  const joiners = [wants('crowd') && JOINERS, wants('join') && 1].filter(Boolean);
  const readySeconds = await rig.clone(size - rig.names.length - sum(joiners));
  console.log(`A new hub is ready, with ${steps.policies} policies: ${readySeconds.toFixed(1)} s`);
  for (const count of joiners) await steps.join(count);
  if (wants('warm')) await steps.deploy('All, to warm up', false);
  if (wants('idle')) await steps.idle();
  for (const { id, title, waves } of CASES) if (wants(id)) await steps.deploy(title, waves > 1);
  if (wants('pages')) await steps.pages();
  if (wants('reconnect')) await steps.reconnect();
  if (wants('restart')) await steps.restartDatabase();
  steps.reportPeak();
}

if (floor > 0) await timeFloors(floor);
const rig = new GatewayRig(lease);
const steps = new Steps(rig);
try {
  await rig.start();
  if (held > 0) await steps.hold(held);
  for (const size of sizes) await timeSize(size);
  if (wants('gates')) console.log(await timeIdleGates(rig));
} finally {
  await rig.sandbox.stop();
}
