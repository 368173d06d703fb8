// Starts a sandbox with a process that has a child and ignores polite signals, and then waits to be killed.
import { Sandbox } from '../src/sandbox.js';

const sandbox = new Sandbox();
const service = await sandbox.start({
  name: 'stubborn',
  command: '/bin/sh',
  args: ['-c', `trap '' INT TERM; sleep 600 & echo $! > child; echo started; wait`],
  isReady: async () => sandbox.services[0].logs().includes('started'),
});
console.log(JSON.stringify({ directory: sandbox.directory, pid: service.pid }));
