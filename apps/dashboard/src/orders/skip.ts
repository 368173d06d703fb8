import type { Offer, RolloutDetail } from '#steering/rest';

export type Skippable = Pick<RolloutDetail, 'finishedAt' | 'rollback' | 'skips'>;

/** The hub offers to skip only the clusters that caused a halt. This is for any one that holds a rollout up. */
export function skipOf({ finishedAt, rollback, skips }: Skippable, cluster: string): Offer | undefined {
  if (finishedAt || rollback || skips.some(({ clusters }) => clusters.includes(cluster))) return undefined;
  return {
    order: 'skip',
    skips: [cluster],
    clusters: 1,
    consequence: `Stops waiting for ${cluster} and counting it, so later waves may open without its result. It keeps the change.`,
  };
}
