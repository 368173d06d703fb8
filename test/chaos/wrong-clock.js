// Preloaded into an agent, to move its wall clock by the milliseconds in the file that CLOCK_OFFSET_FILE names.
import { readFileSync } from 'node:fs';

const offsetMs = Number(readFileSync(process.env.CLOCK_OFFSET_FILE, 'utf8'));
const trueNow = Date.now;
Date.now = () => trueNow() + offsetMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, parts) => new target(...(parts.length > 0 ? parts : [target.now()])),
});
