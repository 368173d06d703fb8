// The bundle's entry. It plays the histories that its parent asks for.
import { drawHistory } from './history.js';
import { play } from './play.js';
import { explain } from './shrink.js';
import { addTo, type Tally } from './tally.js';

const FARTHEST_SEED = 100_000;

async function playBatch(firstSeed: number, histories: number): Promise<Tally> {
  const tally: Tally = { counts: {}, breaches: [] };
  const before = process.cpuUsage();
  for (let seed = firstSeed; seed < firstSeed + histories; seed++) {
    const history = drawHistory(seed);
    const { breach, counts } = await play(history);
    const { length: steps } = history.steps;
    addTo(tally, {
      counts: { ...counts, histories: 1, steps, 'long histories': Number(steps >= 20) },
      breaches: breach ? [{ seed, breach }] : [],
    });
  }
  const { user, system } = process.cpuUsage(before);
  tally.counts['CPU ms'] = Math.round((user + system) / 1000);
  return tally;
}

function nextSeedWith(words: string[], afterSeed: number): number {
  for (let seed = afterSeed + 1; seed < afterSeed + FARTHEST_SEED; seed++) {
    const { setup, steps } = drawHistory(seed);
    const settings = Object.entries(setup).filter(([, value]) => value);
    const has = [
      ...steps.map(({ deed }) => deed),
      ...setup.clusters.flatMap(({ name, agent }) => [name, agent]),
      ...settings.flat(),
    ];
    if (words.every((word) => has.includes(word))) return seed;
  }
  throw new Error(`No history has ${words.join(', ')}`);
}

const REQUESTS = { playBatch, nextSeedWith, explain: (seed: number) => explain(drawHistory(seed)) };

process.on('message', async ([name, ...args]) => process.send!(await REQUESTS[name](...args)));
