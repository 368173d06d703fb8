// One process of scripted agents, since a process can have only so many sockets.
import { setTimeout as sleep } from 'node:timers/promises';
import { DiallingAgent } from '#sandbox';

/** A new fleet dials a few at a time. All at once is timed apart. */
const DIALLING = 200;

const agents: DiallingAgent[] = [];

async function add(url: string, names: string[], held: Record<string, number>) {
  let dialling: DiallingAgent[] = [];
  for (const name of names) {
    while (dialling.length >= DIALLING) {
      await sleep(50);
      dialling = dialling.filter(({ isSynced }) => !isSynced);
    }
    agents.push(new DiallingAgent(url, name).holding(held));
    dialling.push(agents.at(-1));
  }
}

process.on('message', ({ url, names, held }) => {
  if (names) void add(url, names, held);
  process.send(agents.filter(({ isSynced }) => isSynced).length);
});
process.once('disconnect', () => process.exit());
