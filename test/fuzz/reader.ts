// The process that reads the inputs, so that one which hangs or exhausts the memory can be told of.
import { PARSERS, textOf, type Recipe } from './parsers.js';

export interface Reading {
  /** The most processor time between two pauses. */
  longestMs: number;
  error?: string;
}

const usedMs = () => process.cpuUsage().user / 1000;

async function read(name: string, recipe: Recipe): Promise<Reading> {
  const parser = PARSERS[name]!;
  let [longestMs, sinceMs] = [0, usedMs()];
  const pause = (): undefined => {
    longestMs = Math.max(longestMs, usedMs() - sinceMs);
    sinceMs = usedMs();
  };
  let error;
  try {
    await parser.read(textOf(recipe), pause);
  } catch (thrown) {
    if (!(parser.refusal && thrown instanceof parser.refusal)) error = String(thrown).slice(0, 300);
  }
  pause();
  return { longestMs, error };
}

process.on(
  'message',
  (request: [string, Recipe]) => void read(...request).then((reading) => process.send?.(reading)),
);
