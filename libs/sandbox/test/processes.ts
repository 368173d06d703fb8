import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** A zombie counts as gone: in a container with no init, nobody collects an orphan's exit status. */
export function isAlive(pid: number): boolean {
  const state =
    process.platform === 'linux'
      ? linuxState(pid)
      : spawnSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();
  return state !== '' && !state.startsWith('Z');
}

function linuxState(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/^.*\) /, '');
  } catch {
    return '';
  }
}
