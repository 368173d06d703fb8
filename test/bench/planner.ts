// Times one planner pass as the fleet grows: npx tsx test/bench/planner.ts
import { plan, readStrategy } from '#planner';

const WAVES = 10;
const NOW_MS = Date.parse('2026-03-02T10:00:00Z');
const progressivePerGroup = { minSuccessTime: '5m', progressDeadline: '30m', maxFailures: '2%' };

/** Mid-rollout: four waves have passed, the fifth has just done so, and the sixth is released in this pass. */
function snapshotOf(size: number) {
  const perWave = size / WAVES;
  const waves = Array.from({ length: WAVES }, (_, wave) => ({
    name: `wave-${wave}`,
    group: `wave-${wave}`,
    mandatory: wave === 0,
    offline: [],
    clusters: Array.from({ length: perWave }, (_, index) => {
      const version = wave * perWave + index + 1;
      const name = `cluster-${version}`;
      const replica = {
        revision: 'v2',
        stampMs: NOW_MS - 600_000,
        waiting: wave >= 5,
        release: { record: 'record', round: 1, wave: `wave-${wave}`, cluster: name },
        version,
        outcome: wave >= 5 ? 'NonCompliant' : 'Succeeded',
        outcomeAtMs: NOW_MS - 400_000,
        outcomeVersion: version,
      };
      const slots = [{ policy: 'web', revision: 'v2', enforces: true, replica }];
      return { name, uid: name, ignored: false, reachable: true, renewedAtMs: NOW_MS, slots };
    }),
  }));
  return {
    recordUID: 'record',
    orders: {},
    strategy: readStrategy({ type: 'ProgressivePerGroup', progressivePerGroup }),
    fingerprint: { roots: 'v2', sources: 'v2' },
    scope: '',
    recordExists: () => true,
    fleet: { waves, absent: [] },
    departures: { leavers: [] },
    blockers: [],
    watchedVersion: size,
    quietUntilMs: 0,
    facts: { owners: [] },
  };
}

for (const size of [1000, 10_000, 50_000, 100_000]) {
  const first = snapshotOf(size);
  const snapshot = { ...first, record: plan(first, NOW_MS).record };
  const times = Array.from({ length: 21 }, () => {
    const startedMs = performance.now();
    const { writes } = plan(snapshot, NOW_MS);
    if (writes.length !== size / WAVES) throw new Error(`expected one wave's writes, not ${writes.length}`);
    return performance.now() - startedMs;
  }).sort((a, b) => a - b);
  console.log(`${size} clusters: median ${times[10].toFixed(1)} ms, slowest ${times[20].toFixed(1)} ms`);
}
