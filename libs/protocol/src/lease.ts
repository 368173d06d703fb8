import type { Lease } from '#api';
import type { AgentProfile } from './capabilities.js';

const VERSION = 'tranche.dev/agent-version';
const CAPABILITIES = 'tranche.dev/agent-capabilities';
const INSTANCE = 'tranche.dev/agent-instance';
const PROOF = 'tranche.dev/proof';

export interface SignOfLife {
  agent?: AgentProfile;
  /** Tells two agents under one cluster name apart. */
  instance?: string;
  /**
   * Changes each time that the agent has just read its own cluster, and stands by its reports. A klusterlet
   * renews the same Lease, and leaves this as it is.
   */
  proof?: string;
}

/** The Lease annotations that carry a sign of life. What it lacks is left out, so a merge patch keeps it. */
export function leaseAnnotations({ agent, instance, proof }: SignOfLife): Record<string, string> {
  return {
    ...(agent && { [VERSION]: agent.version, [CAPABILITIES]: agent.capabilities.join() }),
    ...(instance !== undefined && { [INSTANCE]: instance }),
    ...(proof !== undefined && { [PROOF]: proof }),
  };
}

export function readSignOfLife({ metadata: { annotations = {} } }: Lease): SignOfLife {
  const version = annotations[VERSION];
  const capabilities = annotations[CAPABILITIES]?.split(',') ?? [];
  return {
    agent: version === undefined ? undefined : { version, capabilities },
    instance: annotations[INSTANCE],
    proof: annotations[PROOF],
  };
}
