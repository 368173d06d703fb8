import { useSearchParams } from 'wouter';

export interface RolloutName {
  namespace: string;
  name: string;
}

export type Query = Record<string, string | number | undefined>;

/** Leaves out what is empty. */
export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function rolloutLink({ namespace, name }: RolloutName, tab = '', query?: Query): string {
  const segments = [namespace, name, tab].filter(Boolean).map(encodeURIComponent);
  return withQuery(`/rollouts/${segments.join('/')}`, query);
}

export function clusterLink(name: string): string {
  return `/clusters/${encodeURIComponent(name)}`;
}

/** State that lives in the URL, so that a filtered view can be shared. Empty means absent. */
export function useUrlState(key: string): [string, (value: string) => void] {
  const [params, setParams] = useSearchParams();
  const set = (value: string): void =>
    setParams(
      (previous) => {
        const next = new URLSearchParams(previous);
        if (value) next.set(key, value);
        else next.delete(key);
        return next;
      },
      { replace: true },
    );
  return [params.get(key) ?? '', set];
}
