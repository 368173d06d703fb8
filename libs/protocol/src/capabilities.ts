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
} as const;
export type Capability = keyof typeof CAPABILITIES;

/** What an agent says of itself. One that says nothing can do none of it. */
export interface AgentProfile {
  version: string;
  /** A newer agent may name some that this hub does not know. */
  capabilities: string[];
}

export function can(agent: AgentProfile | undefined, capability: Capability): boolean {
  return agent?.capabilities.includes(capability) ?? false;
}

/** The protections that a cluster lacks with this agent, in words. */
export function lacking(agent: AgentProfile | undefined): string[] {
  return Object.entries(CAPABILITIES).flatMap(([name, lack]) => (can(agent, name as Capability) ? [] : lack));
}

/** The condition that a root has while one of its clusters runs an older agent, or two. */
export const AGENTS_CONDITION = 'AgentsSound';
