import type {
  Compliance,
  Forecast,
  Health,
  LastReleased,
  ObjectDiff,
  PolicyStatus,
  TemplateDetails,
} from '#api';
import type { AgentProfile } from './capabilities.js';

/** All that a cluster tells the hub about one assignment. The hub needs only the first three fields. */
export interface Report {
  /** Of the assignment that was evaluated. OCM's agent sends none. */
  stamp: string | undefined;
  compliant?: Compliance;
  /** Failed means that it cannot be applied. Progressing, though Compliant, means that something is under way. */
  rolloutStatus?: PolicyStatus['rolloutStatus'];
  /** How often it has stopped succeeding under this stamp. The hub may have seen none of them. */
  breaks?: number;
  /** The removal is carried out, and nothing of the policy is left to do. */
  removed?: boolean;
  agent?: AgentProfile;
  /** The root's own annotations, as in effect there. */
  annotations?: Record<string, string>;
  details?: TemplateDetails[];
  lastReleased?: LastReleased;
  health?: { state: Health; message?: string };
  /** What releasing the assignment's next revision would do, or the assignment itself if it waits. */
  preview?: { revision: string; forecasts: Forecast[] };
  /** What an undo left alone. */
  leftovers?: ObjectDiff[];
}

/** Follows the verdict in the message of a template for which another controller still has work to do. */
export const UNDERWAY_MARK = '; under way: ';

/** A replica's status is the report's encoding. */
export function reportStatus({ stamp, health, ...report }: Report): PolicyStatus {
  return { ...report, lastReplicated: stamp, health: health?.state, healthMessage: health?.message };
}

export function readReport(status: PolicyStatus = {}): Report {
  const { compliant, rolloutStatus, breaks, removed, agent, annotations, details, lastReleased } = status;
  const { health, healthMessage, preview, leftovers } = status;
  return {
    stamp: status.lastReplicated,
    compliant,
    rolloutStatus,
    breaks,
    removed,
    agent,
    annotations,
    details,
    lastReleased,
    health: health && { state: health, message: healthMessage },
    preview,
    leftovers,
  };
}
