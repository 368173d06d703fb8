import { useSearchParams } from 'wouter';

const KEYS = ['search', 'selector', 'policy', 'state', 'view', 'page', 'columns'] as const;

/** All that the fleet page shows is in its address. Empty means absent. */
export type FleetAddress = Record<(typeof KEYS)[number], string>;

export type Move = (changes: Partial<FleetAddress>) => void;

/** A change of a filter goes back to the first page. Only typing adds no step to the browser's history. */
export function useFleetAddress(): [FleetAddress, Move] {
  const [params, setParams] = useSearchParams();
  const address = Object.fromEntries(KEYS.map((key) => [key, params.get(key) ?? ''])) as FleetAddress;
  const move: Move = (changes) => {
    const keepsPlace = ['page', 'columns', 'view'].some((key) => key in changes);
    const next = { ...address, ...(!keepsPlace && { page: '', columns: '' }), ...changes };
    setParams(
      Object.entries(next).filter(([, value]) => value),
      { replace: 'search' in changes },
    );
  };
  return [address, move];
}

/** A page's number from the address, where anything may stand. */
export function pageNumber(text: string): number {
  return /^[1-9]\d{0,8}$/.test(text) ? Number(text) : 1;
}
