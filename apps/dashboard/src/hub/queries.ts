import { keepPreviousData, QueryClient, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useState } from 'react';
import type { Page } from '#steering/rest';
import { withQuery, type Query } from '../links.js';
import { ask } from './client.js';
import { isRefusal } from './errors.js';

const POLL_MS = 5000;
export const PAGE_SIZE = 50;

export const queryClient = new QueryClient({
  defaultOptions: {
    // A hub on this machine is within reach even when the browser says that it is offline.
    queries: { networkMode: 'always', retry: (failures, error) => failures < 1 && !isRefusal(error) },
    // An order must fail now, and not be sent whenever the network returns.
    mutations: { networkMode: 'always' },
  },
});

/** For what no stream carries. It is also read again whenever `version` changes. */
export function usePolled<Answer>(path: string, version?: unknown): UseQueryResult<Answer> {
  return useQuery({
    queryKey: [path, version],
    queryFn: () => ask<Answer>(path),
    refetchInterval: POLL_MS,
    placeholderData: keepPreviousData,
  });
}

export interface Paged<Item> {
  result: UseQueryResult<Page<Item>>;
  /** How many items come before this page. */
  offset: number;
  previous?: () => void;
  next?: () => void;
}

/** One page at a time. A change of `filters` goes back to the first. */
export function usePaged<Item>(path: string, filters: Query): Paged<Item> {
  const list = withQuery(path, filters);
  const [trail, setTrail] = useState({ list, tokens: [] as string[] });
  const tokens = trail.list === list ? trail.tokens : [];
  const result = usePolled<Page<Item>>(
    withQuery(path, { ...filters, limit: PAGE_SIZE, continue: tokens.at(-1) }),
  );
  const more = result.data?.continue;
  const forward = (): void => {
    if (more && !result.isPlaceholderData) setTrail({ list, tokens: [...tokens, more] });
  };
  return {
    result,
    offset: tokens.length * PAGE_SIZE,
    previous: tokens.length > 0 ? () => setTrail({ list, tokens: tokens.slice(0, -1) }) : undefined,
    next: more ? forward : undefined,
  };
}
