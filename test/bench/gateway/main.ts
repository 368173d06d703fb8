// Times rollouts through the gateway: npm run bench:gateway -- [--sizes 10000,100000] [--held 47] [--floor 10000]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { eventually } from '../../support/polling.js';
import { timeFloor } from '../fleet/floor.js';
import { timeIdleGates } from '../fleet/gates.js';
import { benchPolicy, peakMebibytes, Rig } from '../fleet/rig.js';
import { rollOut } from '../fleet/runs.js';
import { GatewayRig, PATIENCE, sum } from './rig.js';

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
const CASES = [
  { title: 'All', waves: 1 },
  { title: 'Ten waves', waves: 10 },
];
const JOINERS = 200;
const IDLE_SECONDS = 60;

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

/** Prints the time that it takes, and each part's CPU time for each of `count` things. */
async function measure(title: string, count: number, work: () => Promise<unknown>) {
  const [startedMs, before] = [performance.now(), rig.cpu()];
  await work();
  const seconds = ((performance.now() - startedMs) / 1000).toFixed(1);
  const shares = Object.entries(rig.cpu()).map(
    ([part, after]) => `${part} ${(((after - before[part]) * 1000) / count).toFixed(2)}`,
  );
  console.log(`${title}, ${rig.names.length} clusters: ${seconds} s. CPU ms each: ${shares.join(', ')}`);
}

let policies = 0;

async function deploy(title: string, staged: boolean) {
  const { policy, binding } = benchPolicy(`policy-${policies++}`, staged);
  await rig.api.apply([binding]);
  await measure(title, rig.names.length, () => rollOut(rig, [policy]));
}

/** By the log. Only the first wave's writes are mixed with those that set the others waiting. */
async function reportLargeGates(waves: number) {
  const gaps = await rig.database.query<{ ms: number }>(
    `SELECT ms::integer FROM (
       SELECT position, kind, lag(kind) OVER log AS before, at_ms - lag(at_ms) OVER log AS ms,
         clusters[1] FROM tranche.changes WHERE kind IN ('assignment', 'report') WINDOW log AS (ORDER BY position)
     ) steps WHERE kind = 'assignment' AND before = 'report' AND clusters = ANY($1) ORDER BY position DESC LIMIT $2`,
    [rig.names.filter((_, index) => index % (rig.names.length / waves) === 0), waves - 2],
  );
  console.log(`Its last gates, report to write: ${gaps.map(({ ms }) => ms).join(', ')} ms`);
}

async function timeSize(size: number) {
  const readySeconds = await rig.clone(size - rig.names.length - JOINERS - 1);
  console.log(
    `A new hub is ready, ${rig.names.length} clusters, ${policies} policies: ${readySeconds.toFixed(1)} s`,
  );
  await rig.rest();
  await measure(`${JOINERS} join`, JOINERS, () => rig.join(JOINERS));
  await rig.rest();
  await measure('One more joins', 1, () => rig.join(1));
  await rig.rest();
  await deploy('All, to warm up', false);
  for (const { title, waves } of CASES) {
    await rig.rest();
    await deploy(title, waves > 1);
    if (waves > 1) await reportLargeGates(waves);
  }
}

async function timeIdleness() {
  await rig.rest();
  const writes = await rig.etcdWrites();
  const renewals = (rig.names.length * IDLE_SECONDS) / Number(values.lease);
  await measure('Idle, for each renewal', renewals, () => sleep(IDLE_SECONDS * 1000));
  console.log(`Writes to etcd meanwhile: ${(await rig.etcdWrites()) === writes ? 'none' : 'some'}`);
}

/** One gateway after another. Two cores cannot stand in for 100,000 machines that all dial at once. */
async function timeReconnect() {
  const writes = await rig.rowWrites();
  const memory = () => sum(rig.gateways.map(({ service }) => peakMebibytes(service.pid)));
  const seconds = [];
  let emptyMebibytes = 0;
  for (const { service } of rig.gateways) {
    const startedMs = performance.now();
    await service.restart();
    emptyMebibytes += peakMebibytes(service.pid);
    await eventually(async () => (await rig.connected()) === rig.names.length, PATIENCE);
    seconds.push(((performance.now() - startedMs) / 1000).toFixed(1));
  }
  console.log(`Each gateway is killed, and its agents are back in: ${seconds.join(', ')} s`);
  const each = (((memory() - emptyMebibytes) * 1024) / rig.names.length).toFixed(0);
  const written = (await rig.rowWrites()) === writes ? 'none' : 'some';
  console.log(`${each} KiB a connection. Assignments or reports written: ${written}`);
}

function reportPeak() {
  console.log(
    `Peak memory of the hub, ${policies} policies: ${peakMebibytes(rig.hub.service.pid).toFixed(0)} MiB`,
  );
}

if (Number(values.floor) > 0) await timeFloors(Number(values.floor));
const rig = new GatewayRig(Number(values.lease));
try {
  await rig.start();
  const held = Array.from({ length: Number(values.held) }, () => benchPolicy(`policy-${policies++}`, false));
  await rig.api.apply(held.map(({ binding }) => binding));
  if (held.length > 0)
    await rollOut(
      rig,
      held.map(({ policy }) => policy),
    );
  for (const [index, size] of sizes.entries()) {
    await timeSize(size);
    if (index === 0 && held.length === 0) console.log(await timeIdleGates(rig));
    reportPeak();
    if (size !== sizes.at(-1)) await timeReconnect();
  }
  await timeIdleness();
  await timeReconnect();
  reportPeak();
} finally {
  await rig.sandbox.stop();
}
