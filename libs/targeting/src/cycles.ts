/** The first cycle that runs through one of the starting policies, as `namespace/name` keys. */
export function findCycle(
  starts: readonly string[],
  dependenciesOf: (policy: string) => readonly string[],
): string[] | undefined {
  for (const start of starts) {
    const cameFrom = new Map<string, string>();
    const queue = [start];
    for (const policy of queue) {
      for (const next of dependenciesOf(policy)) {
        // A template may depend on its own policy's state, which holds up no release.
        if (next === policy || cameFrom.has(next)) continue;
        cameFrom.set(next, policy);
        if (next === start) return pathTo(policy, start, cameFrom);
        queue.push(next);
      }
    }
  }
  return undefined;
}

function pathTo(last: string, start: string, cameFrom: ReadonlyMap<string, string>): string[] {
  const path = [last];
  while (path[0] !== start) path.unshift(cameFrom.get(path[0] ?? '') ?? start);
  return path;
}
