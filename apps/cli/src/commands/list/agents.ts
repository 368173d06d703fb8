import { findCondition, KINDS, LABELS, printable, type Policy, type PolicySet } from '#api';
import type { KubeClient } from '#kube';
import { listOf } from '#planner/words';
import { AGENTS_CONDITION } from '#protocol';
import type { Rollout } from '#steering';
import { paint } from '../../colour.js';
import { ifAllowed } from '../../live-objects.js';
import { formatName } from '../../names.js';
import { wrap } from '../../width.js';

const MOST_TOLD = 3;
const MOST_LINES = 8;

/** `agents` is what its clusters' agents lack. */
export type ListedRollout = Rollout & { agents?: string };

export async function withAgents(
  client: KubeClient,
  scope: { namespace?: string },
  rollouts: readonly Rollout[],
): Promise<ListedRollout[]> {
  const roots = await Promise.all([
    ifAllowed(client.list<Policy>(KINDS.Policy, { ...scope, labelSelector: `!${LABELS.rootPolicy}` })),
    ifAllowed(client.list<PolicySet>(KINDS.PolicySet, scope)),
  ]);
  const said = new Map(
    (['Policy', 'PolicySet'] as const).flatMap((kind, index) =>
      (roots[index] ?? []).map(({ metadata, status }) => [
        `${kind} ${metadata.namespace}/${metadata.name}`,
        findCondition(status?.conditions, AGENTS_CONDITION)?.message,
      ]),
    ),
  );
  return rollouts.map((rollout) => ({
    ...rollout,
    agents: said.get(`${rollout.owner.kind} ${rollout.namespace}/${rollout.owner.name}`),
  }));
}

/** Many rollouts share their clusters, so each message is told once, the commonest first. */
export function describeAgents(rollouts: readonly ListedRollout[], width?: number): string[] {
  const byMessage = new Map<string, string[]>();
  for (const { agents, owner } of rollouts)
    if (agents) byMessage.set(agents, [...(byMessage.get(agents) ?? []), formatName(owner)]);
  const notes = [...byMessage]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, MOST_TOLD)
    .map(([message, names]) => printable(`${listOf(names)}: ${message}.`));
  if (byMessage.size > MOST_TOLD) notes.push('There is more on agents in tranche doctor.');
  return notes.map((note) =>
    (width ? wrap(note, width, MOST_LINES) : [note]).map((line) => paint('warning', line)).join('\n'),
  );
}
