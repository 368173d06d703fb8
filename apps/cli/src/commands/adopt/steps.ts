import { setTimeout as sleep } from 'node:timers/promises';
import { printable } from '#api';
import { CliError, EXIT_TIMED_OUT } from '../../errors.js';

const POLL_MS = 250;

/** Whether a step is done is read from the servers each time, so a run can be cut short and repeated. */
export interface Step {
  title: string;
  /** What is still to happen, or undefined once the step is done. */
  awaited: () => Promise<string | undefined>;
  /** Safe to repeat. */
  act: () => Promise<void>;
}

/** No step begins before the one before it is seen to be done. */
export async function takeSteps(steps: Step[], timeoutMs: number): Promise<void> {
  for (const { title, awaited, act } of steps) {
    const wasDone = (await awaited()) === undefined;
    say(`${wasDone ? 'done ' : 'doing'}  ${title}`);
    if (wasDone) continue;
    await act();
    const deadline = Date.now() + timeoutMs;
    for (let rest = await awaited(); rest !== undefined; rest = await awaited()) {
      if (Date.now() >= deadline)
        throw new CliError(`timed out, since ${rest}. Run this command again to go on`, EXIT_TIMED_OUT);
      await sleep(POLL_MS);
    }
  }
}

export async function listSteps(steps: Step[]): Promise<void> {
  for (const { title, awaited } of steps)
    say(`${(await awaited()) === undefined ? 'done ' : 'to do'}  ${title}`);
}

export function say(...lines: string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(''));
}
