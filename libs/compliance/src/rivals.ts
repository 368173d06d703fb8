import { findingFor, obstructed, type Remedy } from './assessment.js';
import { managersOfChange, OWN_MANAGER } from './field-managers.js';
import { describeSubject, type Finding } from './findings.js';
import type { ClusterReader } from './port.js';
import type { Target } from './targets/target.js';

/** Names whoever undid a repair. `policies` are those that wrote to the object since. */
export async function findRival(
  target: Target,
  remedy: Remedy,
  policies: string[],
  reader: ClusterReader,
): Promise<string> {
  if (remedy.verb === 'create') return policies.join(' or ') || 'a client that deletes it';
  const all = await reader.managedFields(target.resource, remedy.live);
  const owners = managersOfChange(all, remedy.live, remedy.verb === 'update' ? remedy.merged : undefined);
  const [ownersAbroad, othersAbroad] = [owners, managersOfChange(all, remedy.live, undefined)].map((names) =>
    names
      .filter((name) => name !== OWN_MANAGER)
      .sort()
      .map((name) => JSON.stringify(name))
      .join(' or '),
  );
  if (ownersAbroad) return `field manager ${ownersAbroad}`;
  if (policies.length > 0) return policies.join(' or ');
  // A client that only takes fields away leaves no trace of its own.
  return `a client that removes fields${othersAbroad ? `, perhaps field manager ${othersAbroad}` : ''}`;
}

/** The same whether the last read agreed or not, so that a fight does not fill the history. */
export function fightFinding(target: Target, rival: string, { live, diff }: Finding): Finding {
  const text = `${describeSubject(target)} does not stay as specified: the repairs are undone by ${rival}`;
  return { ...findingFor(target, obstructed(target, 'Repairs are undone', text)), live, diff };
}
