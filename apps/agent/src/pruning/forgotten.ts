import { statesRemovals, type Assignment } from '#protocol';
import { namedObjects } from '#protocol/named-objects';
import type { Offer } from '../hub/link.js';

/** What the agent held of a policy before an offer. */
interface Before {
  assignment?: Assignment;
  source?: Pick<Offer, 'id'>;
  forgotten?: readonly string[];
}

/**
 * The marks of the objects that this cluster may have from a policy, and that the hub no longer knows of, because
 * it lost the replica. The hub cannot reserve them for another policy, so they are not pruned. An object ceases to
 * be one of them when an assignment names it again, or lists it as dropped.
 */
export function forgottenAfter(before: Before, { id, assignment }: Offer): string[] | undefined {
  const { assignment: held, source, forgotten = [] } = before;
  const wasLost = held && source && source.id !== id && statesRemovals(assignment);
  if (!wasLost && forgotten.length === 0) return undefined;
  const known = new Set(marksOf(assignment));
  const marks = [...new Set([...forgotten, ...(wasLost ? marksOf(held) : [])])];
  const unknown = marks.filter((mark) => !known.has(mark));
  return unknown.length > 0 ? unknown : undefined;
}

function marksOf({ content, dropped = [] }: Assignment): string[] {
  return [
    ...namedObjects(content.spec).flatMap(({ mark, templated }) => (templated ? [] : mark)),
    ...dropped,
  ];
}
