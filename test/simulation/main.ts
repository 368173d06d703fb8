import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { count } from './count.js';
import { batchesOf, Simulator } from './simulator.js';
import { addTo, kindOf, type Tally } from './tally.js';

const BATCH = 250;
const PROGRESS_MS = 60_000;

const command = new Command('npm run simulate --')
  .description('Plays random histories on the real engine and agent, under an oracle.')
  .option('--histories <count>', 'how many to play', count, 10_000)
  .option('--seed <number>', 'that of the first; the others count up from it', count, 1)
  .option('--jobs <count>', 'how many processes play', count, 1)
  .option('--resume <file>', 'keeps the progress there, and goes on from it')
  .option('--show <seeds...>', 'prints these histories instead')
  .parse();
const options = command.opts();

const range = `--seed ${options.seed} --histories ${options.histories}`;
const progress: (Tally & { range: string; played: number[] }) | undefined =
  options.resume && existsSync(options.resume) ? JSON.parse(readFileSync(options.resume, 'utf8')) : undefined;
if (progress && progress.range !== range)
  command.error(`${options.resume} is for ${progress.range}. Give those, or another file.`);

const simulator = await Simulator.start({ jobs: Math.max(1, options.jobs) });
try {
  if (options.show) for (const seed of options.show) console.log(`${await simulator.explain(count(seed))}\n`);
  else await report(await run());
} finally {
  simulator.stop();
}

async function run(): Promise<Tally> {
  const { resume, seed, histories } = options;
  const total = progress ?? { range, counts: {}, breaches: [], played: [] };
  const batches = [...batchesOf(seed, histories, BATCH)].filter(([first]) => !total.played.includes(first));
  let saidAtMs = Date.now();
  await simulator.play(batches.values(), (tally, firstSeed) => {
    addTo(total, tally);
    total.played.push(firstSeed);
    if (resume) {
      writeFileSync(`${resume}.new`, JSON.stringify(total));
      renameSync(`${resume}.new`, resume);
    }
    if (Date.now() < saidAtMs + PROGRESS_MS) return;
    saidAtMs = Date.now();
    console.log(`${new Date().toISOString()} ${summaryOf(total)}`);
  });
  return total;
}

function summaryOf({ counts, breaches }: Tally): string {
  const { histories = 0, steps, 'long histories': long, 'CPU ms': cpuMs = 0 } = counts;
  const cost = `${(cpuMs / histories).toFixed(1)} ms of CPU each`;
  return `${histories} histories (${long} long) of ${steps} steps, ${cost}: ${breaches.length} broke a rule`;
}

async function report(total: Tally) {
  const counts = Object.entries(total.counts).sort(([a], [b]) => a.localeCompare(b));
  console.log(`${counts.map(([what, number]) => `${what}: ${number}`).join(', ')}\n\n${summaryOf(total)}`);
  const kinds = new Map<string | undefined, number[]>();
  for (const { seed, breach } of total.breaches)
    kinds.set(kindOf(breach), [...(kinds.get(kindOf(breach)) ?? []), seed]);
  for (const [kind, seeds] of kinds)
    console.log(`${String(seeds.length).padStart(6)}  ${kind}: seeds ${seeds.slice(0, 4).join(' ')}`);
  if (total.breaches.length === 0) return;
  console.log('To read one, cut down to what it needs: npm run simulate -- --show SEED');
  process.exitCode = 1;
}
