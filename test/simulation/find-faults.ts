// Puts each fault into a copy of the product, and looks for a history that breaks a rule there and nowhere else.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { count } from './count.js';
import { FAULTS, type Fault } from './faults.js';
import { patchedSources, Simulator } from './simulator.js';

const SEEDS_FILE = join(import.meta.dirname, 'fault-seeds.json');

const command = new Command('npm run simulate:faults --')
  .description('Shows that the simulation finds each fault in faults.ts.')
  .argument('[words...]', 'only the faults with one of these in their name')
  .option('--histories <count>', 'the most to play for one fault', count, 1000)
  .option('--show', 'prints the history that found each')
  .option('--record', 'keeps the seed that found each in fault-seeds.json, to be tried first next time')
  .option('--check', 'only checks that the patches apply')
  .parse();
const options = command.opts();
const chosen = FAULTS.filter(
  ({ name }) => command.args.length === 0 || command.args.some((word) => name.includes(word)),
);
if (chosen.length === 0)
  command.error('No fault has such a name. They are listed in test/simulation/faults.ts.');

/** By the fault's name. A seed only says where to look first: its history is played and judged like any other. */
const seeds: Record<string, number> = JSON.parse(readFileSync(SEEDS_FILE, 'utf8'));

const applicable = chosen.filter(applies);
if (options.check) console.log(`${applicable.length} of ${chosen.length} faults can be put back`);
const passed = options.check ? applicable.length : await findAll(applicable);
if (passed < chosen.length) process.exitCode = 1;

function applies({ name, patches }: Fault): boolean {
  try {
    patchedSources(patches);
    return true;
  } catch (error) {
    console.log(`MISSED  ${name}\n        ${(error as Error).message}`);
    return false;
  }
}

async function findAll(faults: Fault[]): Promise<number> {
  const sound = await Simulator.start();
  try {
    let found = 0;
    for (const fault of faults) {
      const finding = await search(fault, sound).catch((error: Error) => console.error(error.message));
      console.log(`${finding ? 'found ' : 'MISSED'}  ${fault.name}${finding ? `\n        ${finding}` : ''}`);
      if (finding) found++;
    }
    console.log(`\n${found} of ${chosen.length} faults found`);
    return found;
  } finally {
    sound.stop();
  }
}

async function search(fault: Fault, sound: Simulator): Promise<string | undefined> {
  const faulty = await Simulator.start({ patches: fault.patches });
  try {
    let played = 0;
    for await (const seed of candidates(fault, faulty)) {
      if (++played > options.histories) return undefined;
      const breach = await faulty.breachOf(seed);
      if (!breach || (await sound.breachOf(seed))) continue;
      if (options.record) record(fault, seed);
      const story = options.show ? `\n${await faulty.explain(seed)}\n` : '';
      return `try ${played}, seed ${seed}: ${breach}${story}`;
    }
  } finally {
    faulty.stop();
  }
}

async function* candidates({ name, needs }: Fault, simulator: Simulator): AsyncGenerator<number> {
  if (seeds[name]) yield seeds[name];
  for (let seed = 0; ;) yield (seed = await simulator.nextSeedWith(needs, seed));
}

function record(fault: Fault, seed: number) {
  seeds[fault.name] = seed;
  const names = FAULTS.map(({ name }) => name);
  writeFileSync(SEEDS_FILE, `${JSON.stringify(seeds, names, 2)}\n`);
}
