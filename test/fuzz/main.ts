// Gives each parser generated input, under a cap on time and memory: npm run fuzz -- [--seconds 10] [--stall 1000] [--seed N] [NAME...]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import fc from 'fast-check';
import { PARSERS, type Recipe } from './parsers.js';
import type { Reading } from './reader.js';

const HEAP_MIB = 256;
const HANG_MS = 30_000;

const { values, positionals } = parseArgs({
  options: {
    // Milliseconds of processor time, so that a busy machine finds no more than an idle one.
    stall: { type: 'string', default: '1000' },
    seconds: { type: 'string', default: '10' },
    seed: { type: 'string', default: String(Date.now() % 1e6) },
  },
  allowPositionals: true,
});
const names = Object.keys(PARSERS).filter((name) => positionals.length === 0 || positionals.includes(name));
if (names.length < positionals.length) throw new Error(`the parsers are: ${Object.keys(PARSERS).join(', ')}`);

const execArgv = [...process.execArgv, `--max-old-space-size=${HEAP_MIB}`];
const start = () => fork(new URL('reader.ts', import.meta.url), { execArgv, stdio: 'ignore' });
let reader = start();

async function read(name: string, recipe: Recipe): Promise<Reading> {
  const settled = new AbortController();
  const watchdog = setTimeout(() => reader.kill('SIGKILL'), HANG_MS);
  reader.send([name, recipe]);
  const [answer, signal] = (await Promise.race(
    ['message', 'exit'].map((event) => once(reader, event, { signal: settled.signal })),
  )) as [Reading | number | null, string?];
  settled.abort();
  clearTimeout(watchdog);
  if (typeof answer === 'object' && answer) return answer;
  reader = start();
  const error =
    signal === 'SIGKILL'
      ? `no answer in ${HANG_MS / 1000} s`
      : `a crash, or more than ${HEAP_MIB} MiB of heap`;
  return { longestMs: 0, error };
}

console.log(`seed ${values.seed}`);
for (const name of names) {
  const endMs = Date.now() + Number(values.seconds) * 1000;
  let [count, findings, worstMs] = [0, 0, 0];
  for (let batch = 0; Date.now() < endMs; batch++) {
    for (const recipe of fc.sample(fc.noBias(PARSERS[name]!.recipes), {
      seed: Number(values.seed) * 1000 + batch,
      numRuns: 500,
    })) {
      if (Date.now() > endMs) break;
      count++;
      const { longestMs, error } = await read(name, recipe);
      worstMs = Math.max(worstMs, longestMs);
      if (!error && longestMs < Number(values.stall)) continue;
      findings++;
      process.exitCode = 1;
      console.log(
        `${name}: ${error ?? `${Math.round(longestMs)} ms with no pause`}\n  ${JSON.stringify(recipe)}`,
      );
    }
  }
  console.log(
    `${name}: ${count} inputs, ${findings} findings, at most ${Math.round(worstMs)} ms with no pause`,
  );
}
reader.kill();
