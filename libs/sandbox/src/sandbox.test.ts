import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { isAlive } from '../test/processes.js';
import { Sandbox } from './sandbox.js';

const DOOMED = fileURLToPath(new URL('../test/doomed.ts', import.meta.url));
const shell = (script) => ({ name: 'shell', command: '/bin/sh', args: ['-c', script] });

function newSandbox() {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox.stop());
  return sandbox;
}

it.each(['SIGINT', 'SIGKILL'])(
  "leaves nothing behind when its owner's process group gets %s",
  async (signal) => {
    const owner = spawn(process.execPath, ['--import', 'tsx', DOOMED], { detached: true });
    onTestFinished(() => void owner.kill('SIGKILL'));
    const { directory, pid } = JSON.parse((await once(owner.stdout, 'data'))[0]);
    const grandchild = Number(readFileSync(join(directory, 'child'), 'utf8'));
    const remains = () => [isAlive(pid), isAlive(grandchild), existsSync(directory)];
    expect(remains()).toEqual([true, true, true]);

    process.kill(-owner.pid, signal);

    await expect.poll(remains, { timeout: 30_000 }).toEqual([false, false, false]);
  },
);

it('has removed its processes and files by the time that stop resolves', async () => {
  const sandbox = newSandbox();
  const { pid } = await sandbox.start(shell('exec sleep 600'));
  await sandbox.stop();
  expect([isAlive(pid), existsSync(sandbox.directory)]).toEqual([false, false]);
});

it('ends a start that is under way, and refuses later ones', async () => {
  const sandbox = newSandbox();
  const starting = sandbox.start({ ...shell('exec sleep 600'), isReady: async () => false });
  await Promise.all([expect(starting).rejects.toThrow('has been stopped'), sandbox.stop()]);
  await expect(sandbox.start(shell('true'))).rejects.toThrow('has been stopped');
});

it.each([
  ['exits', shell('echo bad flag >&2; exit 1'), /shell has stopped.*\nbad flag/],
  [
    'does not exist',
    { name: 'ghost', command: '/no/such/program', args: [] },
    /ghost has stopped.*\n.*ENOENT/,
  ],
])('says why when a server %s', async (_name, spec, message) => {
  await expect(newSandbox().start({ ...spec, isReady: async () => false })).rejects.toThrow(message);
});
