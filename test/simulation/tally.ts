/** What came of some histories. */
export interface Tally {
  /** Of histories, steps, CPU time and all that the oracle counts. */
  counts: Record<string, number>;
  breaches: { seed: number; breach: string }[];
}

export function addTo(sum: Tally, { counts, breaches }: Tally) {
  for (const [what, count] of Object.entries(counts)) sum.counts[what] = (sum.counts[what] ?? 0) + count;
  sum.breaches.push(...breaches);
}

/** A breach, less the names and numbers in it. */
export function kindOf(breach: string | undefined): string | undefined {
  return breach
    ?.split(/[:"\n]/, breach.startsWith('it never') ? 2 : 1)
    .join(':')
    .replace(/\b([cspv]\d+(\/\S*)?|(policy-)?(web|db)|policyset-app|canary|stage|prod|\d+)\b/g, '_');
}
