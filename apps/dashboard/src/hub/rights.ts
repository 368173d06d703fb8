import { useQuery } from '@tanstack/react-query';
import type { Rights } from '#steering/rest';
import { mayFollow, NO_RIGHTS } from '../allowed.js';
import { ask } from './client.js';

const POLL_MS = { known: 30_000, unknown: 3000 };

/** What the user may see and change. Until the hub has said, nothing. */
export function useRights(): Rights & { isKnown: boolean } {
  const { data } = useQuery({
    queryKey: ['/rights'],
    queryFn: () => ask<Rights>('/rights'),
    staleTime: POLL_MS.known,
    refetchInterval: ({ state }) => (state.data ? POLL_MS.known : POLL_MS.unknown),
  });
  return { ...(data ?? NO_RIGHTS), isKnown: data !== undefined };
}

/** Whether the user may open one of the dashboard's addresses. */
export function useMayFollow(): (href: string) => boolean {
  const rights = useRights();
  return (href) => mayFollow(rights, href);
}
