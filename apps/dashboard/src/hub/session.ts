import { useQuery } from '@tanstack/react-query';
import type { Identity } from '#steering/rest';
import { ask, tryToken } from './client.js';
import { credentials, setCredentials } from './credentials.js';
import { queryClient } from './queries.js';
import { Store, useStore } from './store.js';
import { tokenIn, tokenInFragment } from './token-text.js';

const RETRY_MS = 3000;

export type Session =
  | { state: 'checking'; error: Error | null; retry: () => void }
  | { state: 'signedOut'; refusal?: string }
  | { state: 'signedIn'; username: string };

/** A token that is being tried, or why the last one failed. It replaces the session's only once the hub accepts it. */
export const attempt = new Store<{ isPending?: true; failure?: string }>({});

/** With no token it asks all the same, since a proxy in front of the hub may add one. */
export function useSession(): Session {
  const { token, refused } = useStore(credentials);
  const { isPending, failure } = useStore(attempt);
  const { data, error, refetch } = useQuery({
    queryKey: ['whoami', token],
    queryFn: () => ask<Identity>('/whoami'),
    enabled: !refused && !isPending,
    staleTime: Infinity,
    refetchInterval: ({ state }) => state.data === undefined && RETRY_MS,
  });
  if (refused) return { state: 'signedOut', refusal: isPending ? undefined : (failure ?? refused.reason) };
  if (data) return { state: 'signedIn', username: data.username };
  return { state: 'checking', error, retry: () => void refetch() };
}

export async function signIn(pasted: string): Promise<void> {
  const read = tokenIn(pasted);
  if (read.fault !== undefined) return attempt.set({ failure: read.fault });
  const mine = { isPending: true } as const;
  attempt.set(mine);
  const failure = await tryToken(read.token).catch((error: Error) => error.message);
  if (attempt.get() !== mine) return;
  if (failure) return attempt.set({ failure });
  setCredentials({ token: read.token });
  attempt.set({});
}

export function signOut(): void {
  attempt.set({});
  setCredentials({});
}

// Nothing that one user was shown may be shown to the next.
credentials.subscribe(() => queryClient.clear());

/** Takes the token out of a `#token=` link, so that it is not bookmarked or shared with the URL. */
export function acceptSignInLinks(): void {
  const accept = (): void => {
    const token = tokenInFragment(location.hash);
    if (token === undefined) return;
    history.replaceState(null, '', location.pathname + location.search);
    void signIn(token);
  };
  accept();
  addEventListener('hashchange', accept);
}
