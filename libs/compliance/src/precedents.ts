import { createHash } from 'node:crypto';
import { canonicalJson, isRecord, sameJson, type KubeObject } from '#api';
import { commandsIn, type Command } from './comparison/commands.js';
import { matches } from './comparison/objects.js';
import type { KnownPrecedent } from './evaluation.js';
import { keyOf } from './report/related.js';
import type { Target } from './targets/target.js';

export function digestOf(...values: unknown[]): string {
  return createHash('sha256').update(canonicalJson(values)).digest('base64url').slice(0, 12);
}

/**
 * What a policy asked of each object when that was last as specified. Neither the policy nor the object shows
 * that an edit has changed an argument or reordered a list, nor that a recreation has been tried already.
 */
export class Precedents {
  readonly #earlier: Map<string, KnownPrecedent>;
  /** By object. Undefined once an entry has found that its object is not as specified. */
  readonly #noted = new Map<string, KnownPrecedent | undefined>();

  /** Only with `replacesCommands`: a policy that merely looks for fewer arguments than before is satisfied. */
  constructor(
    earlier: readonly KnownPrecedent[],
    private readonly replacesCommands: boolean,
  ) {
    this.#earlier = new Map(earlier.map((precedent) => [precedent.object, precedent]));
  }

  /** The target, with what its precedent adds. */
  applyTo(target: Target): Target {
    const precedent = this.#earlier.get(keyOf(target));
    if (!precedent) return target;
    const { wanted, superseded = [] } = precedent;
    const replaces = (ours: Command, live: Command): boolean =>
      (wanted.includes(commandDigest(ours)) ? superseded : wanted).includes(commandDigest(live));
    return {
      ...target,
      ordered: isReordered(target, wanted),
      replaces: this.replacesCommands ? replaces : undefined,
      isOwnMake: target.live && wanted.includes(makeDigest(target, target.live)),
    };
  }

  /** The object is as the entry specifies. `made` is the server's reply, if the entry has just created it. */
  noteAgreement(target: Target, made?: KubeObject): void {
    const object = keyOf(target);
    const noted = this.#noted.has(object) ? this.#noted.get(object) : { object, wanted: [] };
    if (!noted) return;
    const wanted = [...new Set([...noted.wanted, ...digestsOf(target, made)])].sort();
    this.#noted.set(object, {
      object,
      wanted,
      ...((noted.secret || target.secrecy !== 'none') && { secret: true }),
    });
  }

  noteDisagreement(target: Target): void {
    this.#noted.set(keyOf(target), undefined);
  }

  /** For the next evaluation. Unless `complete`, an object that no entry came to may still be named. */
  next({ complete }: { complete: boolean }): KnownPrecedent[] {
    const objects = new Set([...this.#noted.keys(), ...(complete ? [] : this.#earlier.keys())]);
    return [...objects].sort().flatMap((object) => {
      const [before, now] = [this.#earlier.get(object), this.#noted.get(object)];
      if (!now || sameJson(before?.wanted, now.wanted)) return before ?? (now?.wanted.length ? now : []);
      if (!before || now.wanted.length === 0) return now.wanted.length > 0 ? now : [];
      const superseded = before.wanted.filter((digest) => !now.wanted.includes(digest));
      return { ...before, ...now, superseded };
    });
  }
}

function digestsOf(target: Target, made: KubeObject | undefined): string[] {
  if (target.entry.type === 'mustnothave') return [];
  const digests = commandsIn(target.definition).map(commandDigest);
  const order = orderDigests(target);
  if (order) digests.push(order.items, order.sequence, ...(target.ordered ? [order.reordered] : []));
  const mayRecreate = (target.entry.recreateOption ?? 'None') !== 'None';
  if (made && mayRecreate && !matches(target, made, 'zeros')) digests.push(makeDigest(target, made));
  else if (!made && target.isOwnMake && target.live) digests.push(makeDigest(target, target.live));
  return digests;
}

function commandDigest({ slot, words }: Command): string {
  return digestOf('command', slot, words);
}

function makeDigest({ definition }: Target, { metadata }: KubeObject): string {
  return digestOf('made', metadata.uid, definition);
}

/** An edit that only moves items shows that their order matters. That holds until the items themselves change. */
function isReordered(target: Target, wanted: string[]): boolean {
  const order = orderDigests(target);
  if (!order || !wanted.includes(order.items)) return false;
  return wanted.includes(order.reordered) || !wanted.includes(order.sequence);
}

function orderDigests({
  exact,
  definition,
}: Target): Record<'items' | 'sequence' | 'reordered', string> | undefined {
  const { status, metadata, ...body } = definition;
  const lists = exact ? listsIn(body) : undefined;
  if (lists === undefined) return undefined;
  const items = digestOf('items', sorted(lists));
  return { items, sequence: digestOf('sequence', lists), reordered: digestOf('reordered', items) };
}

/** The value, cut down to its lists. */
function listsIn(value: unknown): unknown {
  if (!isRecord(value)) return Array.isArray(value) ? value : undefined;
  const lists = Object.entries(value)
    .map(([key, item]) => [key, listsIn(item)])
    .filter(([, item]) => item !== undefined);
  return lists.length > 0 ? Object.fromEntries(lists) : undefined;
}

function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => digestOf(sorted(item))).sort();
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, sorted(item)]));
}
