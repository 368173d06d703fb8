// Sets can share out one policy's clusters among several rollouts. Under a Required FleetStrategy with stages these
// go one after the other, or a set that holds only prod would not wait for the canary.
import { compareNames } from '#api';
import { isHeld, Past, type Blocker, type Fleet } from '#planner';
import type { DepartureInputs } from './departures.js';
import type { Restraints } from './restraints.js';
import type { Member, Rollout } from './targeting.js';

type Inputs = DepartureInputs & { restraints: Restraints };

export function earlierRollouts(inputs: Inputs, fleet: Fleet): Blocker[] {
  const { targeting, content } = inputs;
  const { rollout } = content;
  if (!rollout.strategy.stages || rollout.fleetStrategy?.spec.mode !== 'Required') return [];
  return rollout.members.flatMap((member) => {
    const others = new Set(member.reach.routes.map((route) => route.rollout));
    const earlier = [...others].find((name) => {
      const other = targeting.rollout(name);
      return other && comesBefore(other, rollout) && isUnfinished(name, member, inputs);
    });
    if (!earlier || !hasNewsFor(fleet)) return [];
    const message = `Waits for ${earlier} to succeed, which has earlier clusters of ${member.root.metadata.name}`;
    return { reason: 'WaitingForDependency' as const, message };
  });
}

/** One order over whole rollouts, so that no two can wait for each other. */
function comesBefore(a: Rollout, b: Rollout): boolean {
  const firstStage = ({ waves }: Rollout): number =>
    [...new Set(waves.map(({ group }) => group))].indexOf(
      waves.find(({ clusters }) => clusters.length > 0)?.group ?? '',
    );
  return (
    a.fleetStrategy === b.fleetStrategy && (firstStage(a) - firstStage(b) || compareNames(a.name, b.name)) < 0
  );
}

/** By the replicas, since the other rollout's record may still tell of its last success. */
function isUnfinished(rollout: string, { root, reach }: Member, inputs: Inputs): boolean {
  const { targeting, content, restraints } = inputs;
  const policy = root.metadata.name;
  const stored = inputs.records().find(({ metadata }) => metadata.name === rollout);
  const past = new Past(stored?.metadata.uid ?? '', stored?.status?.lastSucceeded);
  const replicas = inputs.replicas(`${targeting.namespace}/${policy}`);
  return [...reach.clusters].some(([name, governor]) => {
    const copy = governor === rollout ? content.members.get(policy)?.copies.get(name) : undefined;
    if (!copy?.enforces || restraints.exceptionOn(policy, name)) return false;
    const replica = replicas.get(name);
    const uid = targeting.objects.cluster(name)?.metadata.uid ?? '';
    return replica?.revision !== copy.revision || !past.finished({ name, uid }, { replica });
  });
}

/** A return to the last good revision waits for nobody. */
function hasNewsFor({ waves }: Fleet): boolean {
  return waves.some(({ clusters }) =>
    clusters.some((cluster) =>
      cluster.slots.some((slot) => isHeld(cluster, slot) && slot.replica?.release?.good !== slot.revision),
    ),
  );
}
