// Puts each fault into a copy of the product, and looks for a history that breaks a rule there and nowhere else.
import { Command } from 'commander';
import { FAULTS, type Fault } from './faults.js';

import { Simulator } from './simulator.js';

const MOST_HISTORIES = 1000;

const command = new Command('npm run simulate:faults --')
  .description('Shows that the simulation finds each fault in faults.ts.')
  .argument('[words...]', 'only the faults with one of these in their name')
  .option('--show', 'prints the history that found each')
  .parse();
const chosen = FAULTS.filter(
  ({ name }) => command.args.length === 0 || command.args.some((word) => name.includes(word)),
);
if (chosen.length === 0)
  command.error('No fault has such a name. They are listed in test/simulation/faults.ts.');

const sound = await Simulator.start();
try {
  let found = 0;
  for (const fault of chosen) {
    const finding = await search(fault).catch((error: Error) => console.error(error.message));
    console.log(`${finding ? 'found ' : 'MISSED'}  ${fault.name}${finding ? `\n        ${finding}` : ''}`);
    if (finding) found++;
  }
  console.log(`\n${found} of ${chosen.length} faults found`);
  if (found < chosen.length) process.exitCode = 1;
} finally {
  sound.stop();
}

async function search({ needs, patches }: Fault): Promise<string | undefined> {
  const faulty = await Simulator.start({ patches });
  try {
    for (let seed = 0, played = 1; played <= MOST_HISTORIES; played++) {
      seed = await faulty.nextSeedWith(needs, seed);
      const breach = await faulty.breachOf(seed);
      if (!breach || (await sound.breachOf(seed))) continue;
      const story = command.opts().show ? `\n${await faulty.explain(seed)}\n` : '';
      return `try ${played}, seed ${seed}: ${breach}${story}`;
    }
  } finally {
    faulty.stop();
  }
}
