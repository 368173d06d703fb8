import type { Lease } from '#api';
import type { AgentProfile } from './capabilities.js';

const VERSION = 'tranche.dev/agent-version';
const CAPABILITIES = 'tranche.dev/agent-capabilities';
const INSTANCE = 'tranche.dev/agent-instance';
const BEAT = 'tranche.dev/agent-beat';
const RIVAL = 'tranche.dev/agent-rival';
const PROOF = 'tranche.dev/proof';

export interface SignOfLife {
  agent?: AgentProfile;
  /** Tells two agents under one cluster name apart. */
  instance?: string;
  /** Grows with each renewal by that instance, whoever else renews the Lease. */
  beat?: number;
  /** An instance that stands back for this one. */
  rival?: string;
  /**
   * Changes each time that the agent has just read its own cluster, and stands by its reports. A klusterlet
   * renews the same Lease, and leaves this as it is.
   */
  proof?: string;
}

/** The Lease annotations that carry a sign of life. What it lacks is left out, so a merge patch keeps it. */
export function leaseAnnotations({
  agent,
  instance,
  beat,
  rival,
  proof,
}: SignOfLife): Record<string, string> {
  return {
    ...(agent && { [VERSION]: agent.version, [CAPABILITIES]: agent.capabilities.join() }),
    ...(instance !== undefined && { [INSTANCE]: instance }),
    ...(beat !== undefined && { [BEAT]: String(beat) }),
    ...(rival !== undefined && { [RIVAL]: rival }),
    ...(proof !== undefined && { [PROOF]: proof }),
  };
}

export function readSignOfLife({ metadata: { annotations = {} } }: Lease): SignOfLife {
  const version = annotations[VERSION];
  const capabilities = annotations[CAPABILITIES]?.split(',') ?? [];
  return {
    agent: version === undefined ? undefined : { version, capabilities },
    instance: annotations[INSTANCE],
    beat: Number(annotations[BEAT]) || undefined,
    rival: annotations[RIVAL] || undefined,
    proof: annotations[PROOF],
  };
}
