import { Dice } from '../chaos/dice.js';
import { DEEDS, type History } from './history.js';
import { recover } from './recovery.js';
import { World } from './world/world.js';

export interface Played {
  breach: string | undefined;
  counts: Record<string, number>;
  story: string[];
}

/** Plays a history under the oracle's eye, and then lets it come right. `tells` puts the product's deeds in the story. */
export async function play(history: History, { tells = false } = {}): Promise<Played> {
  const world = new World(history.setup, new Dice(`${history.seed} at play`));
  const { oracle, story } = world;
  // The hub's caches of rows ask the system for the time.
  const { now } = Date;
  Date.now = () => world.clock.now();
  await playOn(world, history, tells).catch((error: Error) =>
    oracle.demand(false, `something threw: ${error.stack}`),
  );
  world.close();
  Date.now = now;
  return { breach: oracle.breach, counts: oracle.counts, story };
}

async function playOn(world: World, { setup, steps }: History, tells: boolean) {
  const { clock, oracle, user, story } = world;
  const tell = tells ? (words: string) => story.push(world.dated(`    ${words}`)) : undefined;
  if (setup.fromScratch) oracle.tell = tell;
  world.open();
  await clock.advance(100);
  if (!setup.fromScratch) {
    world.act(() => {
      for (const owner of user.strategies.keys()) {
        user.strategies.set(owner, 'stated');
        user.applyOwner(owner);
      }
      return 'the first revision is in force everywhere; add the strategy';
    });
    await clock.advance(100);
    oracle.tell = tell;
  }
  for (const { deed, thenMs, ...particulars } of steps) {
    if (oracle.breach) break;
    // Nobody changes anything while a restore is half done.
    const isDone = !world.isOn('restoring') && world.act(() => DEEDS[deed]!(world, particulars));
    if (isDone) oracle.count(`deed ${deed}`);
    if (thenMs === undefined) continue;
    await clock.advance(thenMs);
    oracle.inspect();
  }
  await recover(world);
}
