// Times rollouts against the floor on real servers: npm run bench -- [--sizes 1000,3500] [--runs 3] [--only all]
import { parseArgs } from 'node:util';
import { timeFloor } from './floor.js';
import { benchPolicy, Rig } from './rig.js';
import { timeTheRest } from './rest.js';
import { timeHub } from './runs.js';

const { values } = parseArgs({
  options: {
    sizes: { type: 'string', default: '1000,3500,10000' },
    runs: { type: 'string', default: '3' },
    only: { type: 'string', default: 'all,waves,policies,rest' },
  },
});
const sizes = values.sizes.split(',').map(Number);
const wanted = values.only.split(',');

const CASES = [
  { id: 'all', title: 'All', waves: 1, policies: 1 },
  { id: 'waves', title: 'Ten waves', waves: 10, policies: 1 },
  { id: 'policies', title: '10 policies', waves: 1, policies: 10, upTo: 1000 },
];

const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

async function compare(rig: Rig, { title, waves, policies: count }) {
  const made = Array.from({ length: count }, (_, index) => benchPolicy(`policy-${index}`, waves > 1));
  const policies = made.map(({ policy }) => policy);
  await rig.api.apply(made.map(({ binding }) => binding));
  const runs = [];
  for (let run = 0; run < Number(values.runs); run++) {
    const floor = await timeFloor(rig, policies, waves);
    await rig.wipe();
    const hub = await timeHub(rig, policies);
    await rig.wipe();
    runs.push({ floor, ...hub, ratio: hub.seconds / floor, share: hub.hubCpu / hub.serverCpu });
    console.error(
      `${title}, ${rig.names.length}: floor ${floor.toFixed(1)} s, hub ${hub.seconds.toFixed(1)} s`,
    );
  }
  const cell = (field, digits, unit = '') =>
    `${median(runs.map((run) => run[field])).toFixed(digits)}${unit}`;
  const cells = [cell('floor', 1, ' s'), cell('seconds', 1, ' s'), cell('ratio', 2), cell('hubCpu', 1, ' s')];
  console.log(
    `| ${[title, rig.names.length, ...cells, cell('share', 2), cell('writes', 3), cell('peak', 0, ' MiB')].join(' | ')} |`,
  );
}

const rig = new Rig();
try {
  await rig.start();
  console.log(
    '| Rollout | Clusters | Floor | Hub | Ratio | Hub CPU | Share of API server CPU | Writes a cluster | Peak memory |',
  );
  for (const size of sizes) {
    await rig.grow(size);
    for (const entry of CASES)
      if (wanted.includes(entry.id) && size <= (entry.upTo ?? Infinity)) await compare(rig, entry);
  }
  if (wanted.includes('rest')) await timeTheRest(rig, console.log);
} finally {
  await rig.sandbox.stop();
}
