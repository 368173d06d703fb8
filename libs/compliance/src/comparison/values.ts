import { isRecord, parseQuantity } from '#api';

export type Fields = Record<string, unknown>;

export interface Rules {
  /** mustonlyhave: the live value may hold nothing more. */
  exact: boolean;
  /**
   * Which wanted values an absent key satisfies, given that servers drop zero values. `nothing` leaves
   * every doubt to a dry run; `zeros` are false, 0 and []; `zerosAndMaps` adds {}.
   */
  absent: 'nothing' | 'zeros' | 'zerosAndMaps';
}

/** Keys such as `constructor` are data here. */
export function field(object: unknown, key: string): unknown {
  return isRecord(object) && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Whether a live value already is what is wanted. List order never matters. */
export function satisfies(wanted: unknown, live: unknown, rules: Rules): boolean {
  if (live == null) return satisfiedByAbsence(wanted, rules);
  if (Array.isArray(wanted)) return Array.isArray(live) && satisfiesList(wanted, live, rules);
  if (isRecord(wanted)) return isRecord(live) && satisfiesMap(wanted, live, rules);
  return isScalar(wanted) && isScalar(live) && String(wanted) === String(live);
}

function isScalar(value: unknown): value is string | number | boolean {
  return value != null && typeof value !== 'object';
}

function satisfiedByAbsence(wanted: unknown, { absent }: Rules): boolean {
  if (wanted == null) return true;
  if (absent === 'nothing') return false;
  if (isRecord(wanted)) return absent === 'zerosAndMaps' && Object.keys(wanted).length === 0;
  return wanted === false || wanted === 0 || (Array.isArray(wanted) && wanted.length === 0);
}

function satisfiesMap(wanted: Fields, live: Fields, rules: Rules): boolean {
  if (rules.exact && Object.keys(live).some((key) => live[key] != null && !Object.hasOwn(wanted, key))) {
    return false;
  }
  return Object.keys(wanted).every((key) => satisfiesField(wanted[key], field(live, key), rules));
}

function satisfiesField(wanted: unknown, live: unknown, rules: Rules): boolean {
  if (wanted === live) return true;
  if (wanted === null && isRecord(live)) return !rules.exact;
  const amount = typeof wanted === 'string' ? parseQuantity(wanted) : undefined;
  if (amount !== undefined) return typeof live === 'string' && parseQuantity(live) === amount;
  return satisfies(wanted, live, rules);
}

function satisfiesList(wanted: unknown[], live: unknown[], rules: Rules): boolean {
  if (rules.exact && wanted.length !== live.length) return false;
  const { pairs } = pairItems(wanted, live, rules);
  return wanted.every((item, index) => pairs.has(index) && satisfies(item, pairs.get(index), rules));
}

/**
 * Each live item in turn claims the first unclaimed wanted item that has its name, or that it satisfies.
 * `pairs` maps a wanted item's index to the live item that claimed it.
 */
function pairItems(
  wanted: unknown[],
  live: unknown[],
  rules: Rules,
): { pairs: Map<number, unknown>; unpaired: unknown[] } {
  const pairing: Rules = rules.absent === 'nothing' ? { ...rules, absent: 'zeros' } : rules;
  const unclaimed = [...wanted.keys()];
  const pairs = new Map<number, unknown>();
  const unpaired: unknown[] = [];
  for (const item of live) {
    const position = unclaimed.findIndex(
      (index) => (!rules.exact && sameName(wanted[index], item)) || satisfies(wanted[index], item, pairing),
    );
    const [claimed] = position < 0 ? [] : unclaimed.splice(position, 1);
    if (claimed === undefined) unpaired.push(item);
    else pairs.set(claimed, item);
  }
  return { pairs, unpaired };
}

function sameName(wanted: unknown, live: unknown): boolean {
  const name = field(wanted, 'name');
  return typeof name === 'string' && name !== '' && name === field(live, 'name');
}

/** The value as it should be. Undefined means that its key should go. */
export function merge(wanted: unknown, live: unknown, exact: boolean): unknown {
  const kept = exact ? undefined : live;
  if (Array.isArray(wanted)) return mergeList(wanted, Array.isArray(kept) ? kept : []);
  if (isRecord(wanted)) return mergeMap(wanted, isRecord(kept) ? kept : {});
  return wanted ?? undefined;
}

function mergeMap(wanted: Fields, live: Fields): Fields {
  const merged = new Map(Object.entries(live));
  for (const [key, value] of Object.entries(wanted)) {
    if (value != null) merged.set(key, merge(value, merged.get(key), false));
    else if (!isRecord(merged.get(key))) merged.delete(key);
  }
  return Object.fromEntries(merged);
}

function mergeList(wanted: unknown[], live: unknown[]): unknown[] {
  const { pairs, unpaired } = pairItems(wanted, live, { exact: false, absent: 'zeros' });
  return [...wanted.map((item, index) => merge(item, pairs.get(index), false) ?? null), ...unpaired];
}
