import { isRecord, parseQuantity } from '#api';
import { field, type Fields } from './fields.js';
import { allFit, pairItems, type Lists } from './pairing.js';
import { nameOf } from './paths.js';
import { Place } from './place.js';
import { isScalar, meaningOf } from './scalars.js';

export interface Rules {
  /** mustonlyhave: the live value may hold nothing more. */
  exact: boolean;
  /** With `exact`: the order of a list counts too. */
  ordered?: boolean;
  /**
   * Which wanted values an absent key satisfies, given that servers drop zero values. `nothing` leaves
   * every doubt to a dry run; `zeros` are false, 0 and []; `zerosAndMaps` adds {}, and `zerosAndText` "".
   */
  absent: 'nothing' | 'zeros' | 'zerosAndMaps' | 'zerosAndText';
}

const BEYOND_DOUBT: Rules = { exact: false, absent: 'nothing' };
const AS_STORED: Rules = { exact: false, absent: 'zerosAndText' };

/** Whether a live value already is what is wanted. */
export function satisfies(wanted: unknown, live: unknown, rules: Rules, place = new Place()): boolean {
  if (live == null) return satisfiedByAbsence(wanted, rules);
  if (Array.isArray(wanted)) return Array.isArray(live) && satisfiesList(wanted, live, rules, place);
  if (isRecord(wanted)) return isRecord(live) && satisfiesMap(wanted, live, rules, place);
  return isScalar(wanted) && isScalar(live) && meaningOf(wanted, place) === meaningOf(live, place);
}

function satisfiedByAbsence(wanted: unknown, { absent }: Rules): boolean {
  if (wanted == null) return true;
  if (absent === 'nothing') return false;
  if (isRecord(wanted)) return absent === 'zerosAndMaps' && Object.keys(wanted).length === 0;
  if (wanted === '') return absent === 'zerosAndText';
  return wanted === false || wanted === 0 || (Array.isArray(wanted) && wanted.length === 0);
}

function satisfiesMap(wanted: Fields, live: Fields, rules: Rules, place: Place): boolean {
  if (rules.exact && Object.keys(live).some((key) => live[key] != null && !Object.hasOwn(wanted, key))) {
    return false;
  }
  return Object.keys(wanted).every((key) => {
    const [ours, theirs] = [wanted[key], field(live, key)];
    return ours === theirs || satisfiesField(ours, theirs, rules, place.field(key));
  });
}

function satisfiesField(wanted: unknown, live: unknown, rules: Rules, place: Place): boolean {
  if (wanted === null && isRecord(live)) return !rules.exact;
  // As in OCM, the text "5" does not accept the number 5, though the number accepts the text.
  const isQuotedNumber =
    typeof wanted === 'string' && typeof live !== 'string' && parseQuantity(wanted) !== undefined;
  return (!isQuotedNumber || place.holdsQuantity) && satisfies(wanted, live, rules, place);
}

function satisfiesList(wanted: unknown[], live: unknown[], rules: Rules, place: Place): boolean {
  if (rules.exact && wanted.length !== live.length) return false;
  const lists = listsOf(wanted, live, rules, place);
  return rules.ordered ? wanted.every((item, index) => lists.fits(item, live[index])) : allFit(lists);
}

function listsOf(wanted: unknown[], live: unknown[], rules: Rules, place: Place): Lists {
  const { item } = place;
  // A search asks what is written, whether or not it takes effect.
  const all = rules.exact || rules.absent === 'zerosAndMaps' || !place.path.endsWith('ontainers[].env');
  const fits = (ours: unknown, theirs: unknown): boolean => satisfies(ours, theirs, rules, item);
  return { wanted, live: all ? live : inEffect(live, wanted), place, fits };
}

/** A container gets the last variable of a name. Earlier ones are blanked, unless the definition repeats it too. */
function inEffect(live: unknown[], wanted: unknown[]): unknown[] {
  const last = new Map(live.map((item, position) => [nameOf(item), position]));
  const counts = new Map<string | undefined, number>();
  for (const name of wanted.map(nameOf)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return live.map((item, position) =>
    counts.get(nameOf(item)) === 1 && last.get(nameOf(item)) !== position ? null : item,
  );
}

/** The value as it should be. Undefined means that its key should go. */
export function merge(wanted: unknown, live: unknown, exact: boolean, place = new Place()): unknown {
  const kept = exact ? undefined : live;
  if (Array.isArray(wanted)) return mergeList(wanted, Array.isArray(kept) ? kept : [], place);
  if (isRecord(wanted)) return mergeMap(wanted, isRecord(kept) ? kept : {}, place);
  if (wanted == null) return undefined;
  return satisfiesField(wanted, kept, BEYOND_DOUBT, place) ? kept : wanted;
}

function mergeMap(wanted: Fields, live: Fields, place: Place): Fields {
  const merged = new Map(Object.entries(live));
  for (const [key, value] of Object.entries(wanted)) {
    if (value != null) merged.set(key, merge(value, merged.get(key), false, place.field(key)));
    else if (!isRecord(merged.get(key))) merged.delete(key);
  }
  return Object.fromEntries(merged);
}

/** Live items stay where they are, and new ones follow them. */
function mergeList(wanted: unknown[], live: unknown[], place: Place): unknown[] {
  if (satisfiesList(wanted, live, BEYOND_DOUBT, place)) return live;
  const pairs = pairItems(listsOf(wanted, live, AS_STORED, place));
  const merged = [...live];
  for (const [index, item] of wanted.entries()) {
    const position = pairs.get(index) ?? merged.length;
    merged[position] = merge(item, live[position], false, place.item) ?? null;
  }
  return merged;
}
