import { KINDS, LABELS, parseSelector, rolloutName, rolloutOwner } from '#api';
import type { Connection } from '../../connection.js';
import { CliError } from '../../errors.js';
import { formatName, parseName, type Subject } from '../../names.js';

export interface Choice {
  selector?: string;
  allNamespaces?: boolean;
}

/** One rollout that an order is for. */
export interface Addressee extends Subject {
  namespace: string;
}

export function isSearch({ selector, allNamespaces }: Choice): boolean {
  return selector !== undefined || allNamespaces === true;
}

/** Names, `-l` and the namespace all narrow the choice. Names alone need no right to list. */
export async function findAddressees(
  { client, namespace }: Connection,
  names: readonly string[],
  choice: Choice,
): Promise<Addressee[]> {
  const named = new Map(names.map(parseName).map((subject) => [formatName(subject), subject]));
  if (!isSearch(choice)) return [...named.values()].map((subject) => ({ ...subject, namespace }));

  const { selector, allNamespaces } = choice;
  // An empty one, as from a variable that is not set, would select all.
  if (selector !== undefined && (selector.trim() === '' || !parseSelector(selector)))
    throw new CliError(`--selector: "${selector}" is not a label selector. Write it like team=shop.`);
  const scope = { namespace: allNamespaces ? undefined : namespace, metadataOnly: true } as const;
  const labelled = async (kind: Subject['kind']): Promise<string[]> => {
    const labelSelector = `${selector},!${LABELS.rootPolicy}`;
    const owners = await client.list(KINDS[kind], { ...scope, labelSelector });
    return owners.map(({ metadata }) => `${metadata.namespace}/${rolloutName(kind, metadata.name)}`);
  };
  const selected = selector && new Set([...(await labelled('Policy')), ...(await labelled('PolicySet'))]);
  const found = (await client.list(KINDS.PolicyRollout, scope)).flatMap(({ metadata }) => {
    const owner = rolloutOwner(metadata.name);
    if (!owner || (named.size > 0 && !named.has(formatName(owner)))) return [];
    if (selected && !selected.has(`${metadata.namespace}/${metadata.name}`)) return [];
    return { ...owner, namespace: metadata.namespace ?? '' };
  });
  const where = allNamespaces ? 'any namespace' : `namespace ${namespace}`;
  const absent = [...named.keys()].find((name) => !found.some((each) => formatName(each) === name));
  if (absent !== undefined || found.length === 0)
    throw new CliError(`No rollout${absent ? ` of ${absent}` : ''} matches in ${where}. No order was given.`);
  return found;
}
