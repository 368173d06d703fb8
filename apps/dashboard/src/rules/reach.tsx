// The API server accepts a rule with a mistyped name or label, and that rule then holds nothing.
import { useQueries, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ClusterDetail, Fleet } from '#steering/rest';
import { ask } from '../hub/client.js';
import { isRefusal } from '../hub/errors.js';
import { useRights } from '../hub/rights.js';
import { withQuery } from '../links.js';
import { counted } from '../ui/format.js';
import { Notice } from '../ui/states.js';

/** These requests are costly, and count against the user's rate limit, so they are not polled. */
const ONCE = { staleTime: 60_000, retry: false };
const MOST_CLUSTERS_CHECKED = 5;

/** How many clusters have these labels. Undefined until that is known, and for a user who may not list them. */
export function useSelected(labelSelector: string | undefined): number | undefined {
  const path = withQuery('/fleet', { labelSelector, limit: 1 });
  const enabled = useRights().listClusters && Boolean(labelSelector);
  return useQuery({ ...ONCE, enabled, queryKey: [path], queryFn: () => ask<Fleet>(path) }).data?.total;
}

export function FreezeReach({ selector }: { selector: string }): ReactNode {
  const count = useSelected(selector);
  if (count === undefined) return null;
  if (count === 0) return <Notice tone="warn">No cluster has these labels, so it holds nothing.</Notice>;
  return (
    <p>
      <Link href={withQuery('/clusters', { selector })}>It covers {counted(count, 'cluster')}</Link>
    </p>
  );
}

interface ExceptionProps {
  namespace: string;
  policies: string[];
  clusters: string[];
}

/** Warns and does not forbid, since an exception may be granted ahead of its policy or its cluster. */
export function ExceptionReach({ namespace, policies, clusters }: ExceptionProps): ReactNode {
  const checked = [...new Set(clusters)].slice(0, MOST_CLUSTERS_CHECKED);
  const answers = useQueries({
    queries: checked
      .map((name) => `/clusters/${encodeURIComponent(name)}`)
      .map((path) => ({ ...ONCE, queryKey: [path], queryFn: () => ask<ClusterDetail>(path) })),
  });
  const doubts = answers.flatMap(({ data, error }, index) => {
    if (isRefusal(error)) return `No cluster that you can see is named ${checked[index]}.`;
    const placed = data?.policies.filter((policy) => policy.namespace === namespace).map(({ name }) => name);
    const absent = placed && namespace ? policies.filter((name) => !placed.includes(name)) : [];
    return absent.map((name) => `${checked[index]} has no policy ${namespace}/${name}.`);
  });
  return doubts.length > 0 && <Notice tone="warn">{doubts.join(' ')}</Notice>;
}
