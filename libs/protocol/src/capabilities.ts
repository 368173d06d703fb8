/** What an agent may be able to do, and the protection that a cluster lacks where it cannot. */
export const CAPABILITIES = {
  removal: 'it prunes when a replica is merely missing, and by the last terms that it saw',
  proof: 'it renews its lease without reading its cluster, so a dead cluster can pass a soak',
  seal: 'it enforces a replica that was edited by hand',
  reservation: 'it may prune an object on its way to another policy',
  undo: 'a rollback applies the old revision, and leaves what the new one added',
  health: 'it judges no health, so a broken workload passes there',
  preview:
    'its previews leave out what would be deleted, and it takes waitingClusters: Preview as KeepPrevious',
  operators: 'it does not evaluate OperatorPolicy, so a rollout that enforces one stops there',
} as const;
export type Capability = keyof typeof CAPABILITIES;

/** What an agent says of itself. One that says nothing can do none of it. */
export interface AgentProfile {
  version: string;
  /** A newer agent may name some that this hub does not know. */
  capabilities: string[];
}

/** OCM's agent says nothing of itself. Its reports are known by their form, and are given this profile. */
export const OCM_AGENT: AgentProfile = { version: 'OCM', capabilities: [] };

const OCM_LACKS = [
  'it prunes when a replica is merely missing, and enforces one that was edited by hand',
  'it makes no previews, and a rollback leaves what the new revision added',
  'health covers only the workloads that a policy names outright',
  'a cluster that was offline may enforce a halted change when it returns',
];

export type AgentKind = 'Tranche' | 'OCM';

/** Any agent that sends stamps counts as Tranche's. */
export function agentKindOf(agent: AgentProfile | undefined): AgentKind | undefined {
  return agent && (agent.version === OCM_AGENT.version ? 'OCM' : 'Tranche');
}

export function can(agent: AgentProfile | undefined, capability: Capability): boolean {
  return agent?.capabilities.includes(capability) ?? false;
}

/** The protections that a cluster lacks with this agent, in words. */
export function lacking(agent: AgentProfile | undefined): string[] {
  if (agentKindOf(agent) === 'OCM') return OCM_LACKS;
  return Object.entries(CAPABILITIES).flatMap(([name, lack]) => (can(agent, name as Capability) ? [] : lack));
}

/** The condition that a root has while one of its clusters runs OCM's agent, an older one, or two. */
export const AGENTS_CONDITION = 'AgentsSound';
