// Measures what the undo journal adds to a release of 100 objects: npx tsx test/bench/undo.ts [ROUNDS]
import { setTimeout as sleep } from 'node:timers/promises';
import { KINDS } from '#api';
import { mustHave, object, unique } from '../support/builders.js';
import { Spoke, SPOKE_USERS } from '../support/spoke.js';
import { World } from '../support/world.js';

const OBJECTS = 100;
const WARM_UP_ROUNDS = 2;
const MODES = ['None', 'Reverse'];
const rounds = Number(process.argv[2] ?? 15);

/** From the write of the replica to the report on it. */
async function releaseMs(spoke: Spoke, name: string, undo: string, colour: string): Promise<number> {
  const objects = Array.from({ length: OBJECTS }, (_, index) =>
    object(KINDS.ConfigMap, `${name}/c${index}`, { data: { colour, settings: `${index}`.repeat(100) } }),
  );
  const spec = { rolloutStrategy: { type: 'All', undo } };
  const stamp = await spoke.deliver(name, [mustHave(name, objects)], { revision: colour, spec });
  const startMs = performance.now();
  for (;;) {
    const { status } = (await spoke.replica(name))!;
    if (status?.lastReplicated === stamp && status.compliant === 'Compliant')
      return performance.now() - startMs;
    await sleep(25);
  }
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;

const world = new World();
try {
  await world.start({ users: SPOKE_USERS });
  const spoke = await (await Spoke.register(world)).start();
  const times = { create: { None: [], Reverse: [] }, update: { None: [], Reverse: [] } };
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    for (const undo of round % 2 ? MODES : MODES.toReversed()) {
      const name = unique('bench');
      await spoke.cluster.apply([object(KINDS.Namespace, name)]);
      for (const [kind, colour] of [
        ['create', 'blue'],
        ['update', 'red'],
      ]) {
        const ms = await releaseMs(spoke, name, undo, colour);
        if (round >= 0) times[kind][undo].push(ms);
      }
    }
  }
  for (const [kind, { None, Reverse }] of Object.entries(times)) {
    const [without, journalled] = [None, Reverse].map((each) => Math.round(median(each)));
    const added = median(Reverse.map((ms, round) => ms / None[round] - 1));
    console.log(
      `${kind}: ${without} ms with no journal, ${journalled} ms with one; a round adds ${Math.round(added * 100)}%`,
    );
  }
} finally {
  await world.sandbox.stop();
}
