import { useQuery } from '@tanstack/react-query';
import type { Identity } from '#steering/rest';
import { ask } from './client.js';
import { credentials, setCredentials } from './credentials.js';
import { queryClient } from './queries.js';
import { useStore } from './store.js';
import { tokenIn, tokenInFragment } from './token-text.js';

const RETRY_MS = 3000;

export type Session =
  | { state: 'checking'; error: Error | null; retry: () => void }
  | { state: 'signedOut'; refusal?: string }
  | { state: 'signedIn'; username: string };

/** With no token it asks all the same, since a proxy in front of the hub may add one. */
export function useSession(): Session {
  const { token, refused } = useStore(credentials);
  const { data, error, refetch } = useQuery({
    queryKey: ['whoami', token],
    queryFn: () => ask<Identity>('/whoami'),
    enabled: !refused,
    staleTime: Infinity,
    refetchInterval: ({ state }) => state.data === undefined && RETRY_MS,
  });
  if (refused) return { state: 'signedOut', refusal: refused.reason };
  if (data) return { state: 'signedIn', username: data.username };
  return { state: 'checking', error, retry: () => void refetch() };
}

export function signIn(pasted: string): void {
  const token = tokenIn(pasted);
  queryClient.clear();
  setCredentials(
    token ? { token } : { refused: { reason: 'A token holds only ASCII letters, digits and signs.' } },
  );
}

export function signOut(): void {
  queryClient.clear();
  setCredentials({});
}

/** Takes the token out of a `#token=` link, so that it is not bookmarked or shared with the URL. */
export function acceptSignInLinks(): void {
  const accept = (): void => {
    const token = tokenInFragment(location.hash);
    if (token === undefined) return;
    history.replaceState(null, '', location.pathname + location.search);
    signIn(token);
  };
  accept();
  addEventListener('hashchange', accept);
}
