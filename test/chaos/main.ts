// npm run chaos -- --faults 200 --seed 1
import { copyFileSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { KINDS_OF_FAULT, runChaos } from './chaos.js';
import { Rig } from './rig.js';

const { values } = parseArgs({
  options: {
    faults: { type: 'string', default: String(KINDS_OF_FAULT.length) },
    seed: { type: 'string', default: String(Date.now()) },
  },
});
const faults = Number(values.faults);
if (!Number.isInteger(faults) || faults < 1) throw new Error('--faults must be a whole number from 1 on');

const log = (line: string) => console.log(`${new Date().toISOString().slice(11, 23)} ${line}`);
const rig = new Rig();
try {
  log(`${faults} faults, seed ${values.seed}`);
  await rig.start();
  const { problems, struck, counts, recording } = await runChaos(rig, { faults, seed: values.seed, log });
  console.log({ faults: struck.length, ...counts, problems });
  if (problems.length > 0) {
    const folder = mkdtempSync(join(tmpdir(), 'tranche-chaos-'));
    writeFileSync(
      join(folder, 'events.jsonl'),
      recording.changes.map((each) => JSON.stringify(each)).join('\n'),
    );
    for (const { logFile } of rig.world.sandbox.services)
      copyFileSync(logFile, join(folder, basename(logFile)));
    log(`the events and logs are in ${folder}`);
    process.exitCode = 1;
  }
} finally {
  await rig.world.sandbox.stop();
}
