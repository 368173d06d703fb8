type Dependencies = (policy: string) => readonly string[];

/**
 * A cycle through one of a rollout's policies. They are released together, so a chain that leaves them and comes
 * back to any is one too, and passes through `group`.
 */
export function findGroupCycle(
  group: string,
  members: readonly string[],
  dependenciesOf: Dependencies,
): string[] | undefined {
  const isMember = new Set(members);
  const asOne: Dependencies = (policy) => {
    if (policy === group) return members;
    if (isMember.has(policy)) return dependenciesOf(policy);
    return dependenciesOf(policy).map((next) => (isMember.has(next) ? group : next));
  };
  return findCycle(members, dependenciesOf) ?? findCycle(members, asOne);
}

/** The first cycle that runs through one of the starting policies, as `namespace/name` keys. */
function findCycle(starts: readonly string[], dependenciesOf: Dependencies): string[] | undefined {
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
