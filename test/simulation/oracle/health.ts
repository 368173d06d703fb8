// Contract 9: a report of health is true, and a container's restart breaks a soak.
import type { Site } from '../world/site.js';
import type { Complaint } from './complaint.js';
import { isJudged, type Replica } from './replica.js';

/** A workload starts, must then stay ready for 5 s, and is reported. */
const SETTLING_MS = 8000;

/** For each report as it is stored. */
export function judgeClaim(replica: Replica): Complaint {
  const claims = replica.says === 'Compliant' && replica.object.status.health === 'Healthy';
  return (
    claims &&
    replica.version?.flaw === 'Broken' &&
    `is called Healthy with the broken image of ${replica.mark}`
  );
}

/** For a real agent that has caught up with its hub, and says Compliant. */
export function judgeHealth(
  { workloads, stage }: Site,
  policy: string,
  replica: Replica,
  changedAtMs: number,
): Complaint {
  const { mark, succeedsSinceMs: sinceMs, object } = replica;
  if (!stage.setup.workloads || !replica.version || !isJudged(object, replica.acts)) return undefined;
  const { health, breaks } = object.status;
  if (!workloads.works(policy))
    return health !== 'Degraded' && `says that ${mark} is ${health}, and it is broken`;
  const restartsAtMs = workloads.restartsOf(policy);
  const isSettling = health === 'Progressing' && stage.clock.now() < changedAtMs + SETTLING_MS;
  if (sinceMs === undefined)
    return !isSettling && restartsAtMs.length === 0 && `says that ${mark} is ${health}, and it works`;
  const isMissed =
    !breaks && restartsAtMs.some((atMs) => atMs > sinceMs && atMs < sinceMs + stage.setup.soakMs);
  return isMissed && `counts no break of ${mark}, though its container restarted during the soak`;
}
