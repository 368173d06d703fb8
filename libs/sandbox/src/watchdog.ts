import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';

// Each input line lists the process groups that are alive. The input ends when its writer does,
// however that happens, so the clean-up needs no help from a process that may have been killed.
const SCRIPT = `
trap '' HUP INT TERM
groups=
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
[ -z "$groups" ] || sleep 0.2
rm -rf -- "$1"
`;

export interface Watchdog {
  /** Replaces the list of process groups to kill. */
  guard: (groups: number[]) => void;
  /** Cleans up now. */
  release: () => Promise<void>;
}

/** Kills the guarded process groups and removes `directory` once this process is gone. */
export function startWatchdog(directory: string): Watchdog {
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'tranche-watchdog', directory], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` },
  });
  const exited = once(shell, 'exit');
  shell.unref();
  (shell.stdin as Socket).unref();
  return {
    guard(groups) {
      if (shell.stdin.writable) shell.stdin.write(`${groups.join(' ')}\n`);
    },
    async release() {
      shell.ref();
      shell.stdin.end();
      await exited;
    },
  };
}
