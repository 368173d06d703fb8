// One process of scripted agents, since a process can have only so many sockets.
import { DiallingAgent } from '#sandbox';

const agents: DiallingAgent[] = [];
process.on('message', ({ url, names }: { url?: string; names?: string[] }) => {
  for (const name of names ?? []) agents.push(new DiallingAgent(url, name));
  process.send(agents.filter(({ isSynced }) => isSynced).length);
});
process.once('disconnect', () => process.exit());
