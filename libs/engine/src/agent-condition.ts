import { setCondition, type Condition } from '#api';
import { listOf } from '#planner';
import { agentKindOf, AGENTS_CONDITION, lacking, type AgentProfile } from '#protocol';
import type { ReplicaTransport } from './transport.js';

/** Two agents are said to run until neither has displaced the other for this long: five leases of the usual length. */
const CONTEST_LASTS_MS = 300_000;

/**
 * A root's conditions, with what is wrong with the agents that hold these policies.
 *
 * @returns Also when that may change though nothing happens.
 */
export function withAgentCondition(
  conditions: readonly Condition[] | undefined,
  policies: readonly string[],
  transport: ReplicaTransport,
  nowMs: number,
): { conditions: Condition[]; expiresAtMs: number } {
  const contested = new Set<string>();
  /** The clusters of those that lack something. */
  const byAgent = new Map<AgentProfile, Set<string> | undefined>();
  let expiresAtMs = Infinity;
  for (const policy of policies) {
    for (const { cluster, agent } of transport.of(policy).values()) {
      const untilMs = (transport.presence(cluster)?.contestedAtMs ?? -Infinity) + CONTEST_LASTS_MS;
      if (untilMs > nowMs) {
        contested.add(cluster);
        expiresAtMs = Math.min(expiresAtMs, untilMs);
      }
      if (agent && !byAgent.has(agent)) byAgent.set(agent, lacking(agent).length > 0 ? new Set() : undefined);
      if (agent) byAgent.get(agent)?.add(cluster);
    }
  }
  const older = [...byAgent].flatMap(([agent, clusters]) => (clusters ? [[agent, clusters] as const] : []));
  const problems = [
    ...(contested.size > 0
      ? [
          `Two agents report as ${listOf([...contested].sort())} and overwrite each other. Stop one, or join its cluster under another name`,
        ]
      : []),
    ...older
      .map(([agent, clusters]) => describeLacks(agent, listOf([...clusters].sort())))
      .sort()
      .slice(0, 3),
  ];
  if (problems.length === 0)
    return { conditions: conditions?.filter(({ type }) => type !== AGENTS_CONDITION) ?? [], expiresAtMs };
  const kinds = older.every(([agent]) => agentKindOf(agent) === 'OCM') ? 'OcmAgents' : 'OlderAgents';
  const reason = contested.size > 0 ? 'TwoAgents' : kinds;
  const update = { type: AGENTS_CONDITION, status: 'False', reason, message: problems.join('. ') } as const;
  return { conditions: setCondition(conditions, update, nowMs), expiresAtMs };
}

function describeLacks(agent: AgentProfile, clusters: string): string {
  const subject = agentKindOf(agent) === 'OCM' ? "OCM's agent runs on" : 'Upgrade the agent of';
  return `${subject} ${clusters}: ${lacking(agent).join('; ')}`;
}
