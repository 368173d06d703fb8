import { createHash } from 'node:crypto';
import type { Sources } from '../src/types.js';

/** A stopped clock and a repeatable stream of bytes. The stream advances, so take new ones for each rendering. */
export function frozenSources(seed = '', nowMs = 0): Sources {
  let draws = 0;
  return {
    now: () => nowMs,
    randomBytes: (count) =>
      createHash('shake256', { outputLength: count }).update(`${draws++}:${seed}`).digest(),
  };
}
