import fc from 'fast-check';
import { expect, it } from 'vitest';
import { historyArbitrary, playHistory } from '../test/history.js';

// A longer search: MODEL_HISTORIES=100000 MODEL_SEED=7 npx vitest run --project unit model
const numRuns = Number(process.env.MODEL_HISTORIES ?? 1000);
const seed = Number(process.env.MODEL_SEED ?? 1);

it(`breaks no rule in ${numRuns} random histories`, { timeout: 120_000 + numRuns * 100 }, () => {
  let releases = 0;
  fc.assert(
    fc.property(historyArbitrary, (history) => {
      releases += playHistory(history).releases;
    }),
    { numRuns, seed },
  );
  // A planner that released nobody would break no rule either.
  expect(releases).toBeGreaterThan(numRuns * 4);
});
