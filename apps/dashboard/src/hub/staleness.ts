import { useEffect, useId } from 'react';
import { Store, useStore } from './store.js';

export interface Staleness {
  why: string;
  /** When the data on screen was last known to be true, by the hub's clock. */
  heardAtMs?: number;
}

const reports = new Store<ReadonlyMap<string, Staleness>>(new Map());

/** Tells the frame that a part of the page is out of date, for as long as there is a `why`. */
export function useStaleReport(why: string | undefined, heardAtMs: number | undefined): void {
  const id = useId();
  useEffect(() => {
    if (why === undefined) return;
    reports.set(new Map(reports.get()).set(id, { why, heardAtMs }));
    return () => reports.set(new Map([...reports.get()].filter(([other]) => other !== id)));
  }, [id, why, heardAtMs]);
}

/** That of the oldest part of the page. Undefined while all of it is current. */
export function useStaleness(): Staleness | undefined {
  const ageOf = ({ heardAtMs = Number.MAX_SAFE_INTEGER }: Staleness): number => heardAtMs;
  return [...useStore(reports).values()].sort((a, b) => ageOf(a) - ageOf(b))[0];
}
