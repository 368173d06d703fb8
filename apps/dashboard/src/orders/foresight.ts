import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { GroupedDiff, Offer, RollbackEffect, RolloutDetail } from '#steering/rest';
import { ask, rolloutPath } from '../hub/client.js';
import { withQuery } from '../links.js';

/** The hub reads every waiting replica to answer, so this is asked seldom. */
const POLL_MS = { complete: 60_000, incomplete: 10_000 };

/** What enforcing will change on the waiting clusters of one wave, or of all. */
export function usePreview(
  rollout: RolloutDetail,
  wave?: string,
  enabled = true,
): UseQueryResult<GroupedDiff> {
  const path = withQuery(`${rolloutPath(rollout)}/diff`, { wave });
  const wavesWaiting = rollout.waves.filter(({ summary }) => summary.toApply > 0).length;
  return useQuery({
    queryKey: [path, rollout.rolloutUID, wavesWaiting],
    queryFn: () => ask<GroupedDiff>(path),
    enabled,
    // Nobody should approve by an earlier visit's diff.
    gcTime: 0,
    refetchInterval: ({ state: { data, error } }) =>
      error || lacksReports(data) ? POLL_MS.incomplete : POLL_MS.complete,
  });
}

function lacksReports(diff: GroupedDiff | undefined): boolean | undefined {
  return diff?.groups.some(
    ({ kind, notes }) => kind === 'NoReport' || notes.some(({ effect }) => effect === 'Unknown'),
  );
}

export function useRollbackEffect(
  rollout: RolloutDetail,
  { order, to }: Offer,
): UseQueryResult<RollbackEffect> {
  const path = withQuery(`${rolloutPath(rollout)}/rollback`, { to });
  return useQuery({
    queryKey: [path, rollout.rolloutUID],
    queryFn: () => ask<RollbackEffect>(path),
    enabled: order === 'rollback',
    gcTime: 0,
  });
}

export function clustersChangedBy({ groups }: RollbackEffect): number {
  return groups.reduce((sum, { effect, clusters }) => sum + (effect === 'Stay' ? 0 : clusters.length), 0);
}
