import { compareNames } from '#api';
import { SteeringError } from './errors.js';
import type { Page, PageQuery } from './rest.js';

const MARK = 'after:';

/**
 * One page, in the order of `keyOf`. The token holds the last key and no position, so what comes or goes
 * between two requests never makes another item repeat or go missing.
 */
export function page<Item extends { name: string }>(
  items: readonly Item[],
  keyOf: (item: Item) => string,
  query: PageQuery,
  now: Date,
): Page<Item> {
  const after = query.continue ? keyIn(query.continue) : '';
  const search = query.search?.toLowerCase() ?? '';
  const matching = items.filter((item) => item.name.includes(search));
  const remaining = matching
    .map((item) => ({ item, key: keyOf(item) }))
    .filter(({ key }) => key > after)
    .sort((a, b) => compareNames(a.key, b.key));
  const last = remaining.length > query.limit ? remaining[query.limit - 1] : undefined;
  return {
    items: remaining.slice(0, query.limit).map(({ item }) => item),
    total: matching.length,
    continue: last && Buffer.from(MARK + last.key).toString('base64url'),
    now: now.toISOString(),
  };
}

/** A space sorts before every character of a name, so `a` comes before `a-b`. */
export function byNamespaceAndName({ namespace = '', name }: { namespace?: string; name: string }): string {
  return `${namespace} ${name}`;
}

function keyIn(token: string): string {
  const text = Buffer.from(token, 'base64url').toString();
  if (text.startsWith(MARK)) return text.slice(MARK.length);
  throw new SteeringError('bad-continue', 'continue: not a token from a page. Start again without it.');
}
