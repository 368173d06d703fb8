import { degraded, HEALTHY, progressing, type Finding } from './finding.js';
import { conditionOf, detailOf, type Workload } from './objects.js';

// Each rule counts pods. None trusts the condition Available, which old pods keep true under a broken image.

export function judgeDeployment(deployment: Workload): Finding {
  const { replicas: wanted = 1, paused } = deployment.spec ?? {};
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = deployment.status ?? {};
  const old = replicas - updatedReplicas;
  const shortfall =
    tooFew(updatedReplicas, wanted, 'updated') ??
    (old > 0 ? progressing(`still has ${old} old ${old === 1 ? 'pod' : 'pods'}`) : undefined) ??
    tooFew(availableReplicas, wanted, 'available');
  if (!shortfall) return HEALTHY;
  if (paused) return progressing(`is paused, and ${shortfall.cause}`);
  const progress = conditionOf(deployment, 'Progressing', 'False');
  const isLate = progress?.reason === 'ProgressDeadlineExceeded';
  return cannotMakePods(deployment) ?? (isLate ? degraded('is past its progressDeadlineSeconds') : shortfall);
}

export function judgeReplicaSet(set: Workload): Finding {
  const shortfall = tooFew(set.status?.availableReplicas, set.spec?.replicas ?? 1, 'available');
  return shortfall ? (cannotMakePods(set) ?? shortfall) : HEALTHY;
}

export function judgeStatefulSet({ spec = {}, status = {} }: Workload): Finding {
  const { replicas: wanted = 1, updateStrategy = {} } = spec;
  const kept = updateStrategy.type === 'OnDelete' ? wanted : (updateStrategy.rollingUpdate?.partition ?? 0);
  return (
    tooFew(status.updatedReplicas, wanted - kept, 'updated') ??
    tooFew(status.availableReplicas, wanted, 'available') ??
    HEALTHY
  );
}

export function judgeDaemonSet({ spec, status = {} }: Workload): Finding {
  const wanted = status.desiredNumberScheduled ?? 0;
  return (
    tooFew(
      status.updatedNumberScheduled,
      spec?.updateStrategy?.type === 'OnDelete' ? 0 : wanted,
      'updated',
    ) ??
    tooFew(status.numberAvailable, wanted, 'available') ??
    HEALTHY
  );
}

export function judgeJob(job: Workload): Finding {
  const failure = conditionOf(job, 'Failed', 'True') ?? conditionOf(job, 'FailureTarget', 'True');
  if (failure) return degraded('has failed', detailOf(failure));
  const isParked = job.spec?.suspend && conditionOf(job, 'Suspended', 'True');
  return conditionOf(job, 'Complete', 'True') || isParked ? HEALTHY : progressing('has not completed');
}

function tooFew(count: number | undefined, wanted: number, what: string): Finding | undefined {
  return (count ?? 0) < wanted ? progressing(`has ${count ?? 0} of ${wanted} pods ${what}`) : undefined;
}

function cannotMakePods(workload: Workload): Finding | undefined {
  const failure = conditionOf(workload, 'ReplicaFailure', 'True');
  return failure && degraded('cannot make its pods', detailOf(failure));
}
