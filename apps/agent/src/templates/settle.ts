import { sameJson } from '#api';
import type { Evaluated } from '#compliance';

const MAX_ROUNDS = 5;

/**
 * Enforces again after writing. One entry's write may change what an earlier entry read, and no watch tells of
 * our own writes. Each round confirms what it wrote, so the verdict is always that of the last read.
 */
export async function settle(first: Evaluated, enforce: () => Promise<Evaluated>): Promise<Evaluated> {
  const rounds = [first];
  let last = first;
  while (last.writes.length > 0 && !last.cannotBeApplied && rounds.length < MAX_ROUNDS) {
    const { writes } = last;
    rounds.push((last = await enforce()));
    // Content that is rendered anew each time, such as the time of day, would be written for ever.
    if (sameJson(last.writes, writes)) break;
  }
  const messages = rounds.flatMap((round) => round.messages);
  return {
    ...last,
    messages: messages.filter((message, index) => message !== messages[index - 1]),
    loggedDiffs: [...new Set(rounds.flatMap((round) => round.loggedDiffs))],
  };
}
