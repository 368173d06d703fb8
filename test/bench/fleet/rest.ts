import { oneByOne, timeGates, timeIdleGates } from './gates.js';
import { benchPolicy, LEASE_SECONDS, peakMebibytes, type Rig } from './rig.js';
import { rollOut } from './runs.js';

/** The figures that need no floor, at the fleet's present size. */
export async function timeTheRest(rig: Rig, report: (line: string) => void) {
  const large = benchPolicy('large', false);
  await rig.api.apply([oneByOne(rig, 'three', 3), large.binding]);
  await rig.withHub(async () => {
    report(await timeIdleGates(rig));

    let writing = true;
    const beside = [];
    const largeRun = rollOut(rig, [large.policy]).then(() => (writing = false));
    for (let run = 0; run < 5 && writing; run++)
      beside.push(...(await timeGates(rig, `small-${run}`, 'three')));
    await largeRun;
    report(
      `Gate of a 3-cluster rollout beside a whole-fleet one: slowest ${Math.max(...beside).toFixed(0)} ms of ${beside.length}`,
    );
    await rig.rest();
  });
  await rig.withHub(async ({ readySeconds }) => {
    const atStart = await rig.hubWrites();
    report(
      `Ready after a restart: ${readySeconds.toFixed(1)} s, with ${atStart.all - atStart.leases} writes`,
    );
    for (const name of rig.names) rig.agents.connect(name, LEASE_SECONDS);
    await rig.rest();
    const { all, leases } = await rig.hubWrites();
    report(`Writes while every cluster renewed its lease: ${all - leases - (atStart.all - atStart.leases)}`);
    report(`Peak memory of that hub: ${peakMebibytes(rig.hub.service.pid).toFixed(0)} MiB`);
  });
  await rig.wipe();
}
