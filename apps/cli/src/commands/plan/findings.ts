import { describeCycle, emptyMandatoryGroups, listOf, pacingOf, UNGROUPED, type WaveCut } from '#planner';
import type { HubObjects, Restraints, RolloutContent } from '#targeting';

export interface Finding {
  code:
    | 'Blocked'
    | 'CanaryBypassed'
    | 'CannotRender'
    | 'DependencyCycle'
    | 'HealthOff'
    | 'ImmediateRemoval'
    | 'InvalidTemplate'
    | 'NoCanary'
    | 'NoClusters'
    | 'NoDeadline'
    | 'StrategyRemoved'
    | 'UngatedUpgrades'
    | 'Ungrouped'
    | 'UnknownNamespace'
    | 'Unread';
  /** An error fails `--strict`. */
  severity: 'error' | 'warning';
  message: string;
}

const NAME_LABEL = 'kubernetes.io/metadata.name';

export function error(code: Finding['code'], message: string): Finding {
  return { code, severity: 'error', message };
}

export function warning(code: Finding['code'], message: string): Finding {
  return { code, severity: 'warning', message };
}

export function isError({ severity }: Finding): boolean {
  return severity === 'error';
}

/** What would keep the rollout from starting or ending. */
export function obstacles(
  { rollout, cycle, members }: RolloutContent,
  objects: HubObjects,
  restraints: Restraints,
): Finding[] {
  const { waves, blockers, strategy, namespace } = rollout;
  const disabled = blockers.find(({ reason }) => reason === 'Disabled');
  if (disabled) return [warning('Blocked', disabled.message)];
  const filled = waves.filter(({ clusters }) => clusters.length > 0);
  const messages = [
    ...(strategy.problem ? [{ message: strategy.problem }] : []),
    ...blockers,
    ...restraints.blockersOf([...members.keys()]),
    ...(strategy.stages ? [] : emptyMandatoryGroups(waves, filled)),
  ];
  const found = messages.map(({ message }) => error('Blocked', message));
  if (cycle) found.push(error('DependencyCycle', describeCycle(cycle)));
  if (filled.length === 0 && found.length === 0) {
    const message =
      'No cluster is placed. It takes a PlacementBinding, a Placement, a ManagedClusterSetBinding and ManagedClusters';
    // With no clusters at all, next to nothing has been checked.
    found.push((objects.clusters().length > 0 ? warning : error)('NoClusters', message));
  }
  for (const [policy, { copies }] of members) {
    const faulty = [...copies].filter(([, copy]) => copy.error);
    const names = listOf(faulty.map(([cluster]) => cluster));
    if (faulty[0])
      found.push(error('CannotRender', `Policy ${policy} would fail on ${names}: ${faulty[0][1].error}`));
  }
  return [...found, ...unknownNamespace(namespace, objects)];
}

function unknownNamespace(namespace: string, objects: HubObjects): Finding[] {
  const selecting = objects.fleetStrategies().find(({ spec }) => {
    const { matchLabels = {}, matchExpressions = [] } = spec?.namespaceSelector ?? {};
    return [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)].some(
      (key) => key !== NAME_LABEL,
    );
  });
  if (!selecting || objects.namespace(namespace)) return [];
  const message =
    `FleetStrategy ${selecting.metadata.name} selects namespaces by their labels, and those of ${namespace} ` +
    'are unknown here. Add the Namespace with -f';
  return [warning('UnknownNamespace', message)];
}

/**
 * What would let a bad change go further, or unnoticed for longer, than its author may think.
 *
 * @param enforced The waves, with the clusters that would enforce the change.
 * @param awaited The same, without those that the strategy ignores.
 */
export function risks(
  content: RolloutContent,
  enforced: readonly WaveCut[],
  awaited: readonly WaveCut[],
): Finding[] {
  const { strategy } = content.rollout;
  const count = enforced.reduce((sum, { clusters }) => sum + clusters.length, 0);
  const staged = strategy.type !== 'All';
  const found: Finding[] = [];
  if (count > 1 && strategy.mandatory.length === 0 && !strategy.stages) {
    const message = staged
      ? 'No canary is guaranteed: an empty first group is skipped. Name one in mandatoryDecisionGroups'
      : `No canary: all ${count} clusters enforce a change at once. Add a rolloutStrategy with a mandatory group`;
    found.push(warning('NoCanary', message));
  }
  if (staged && enforced.some((wave) => pacingOf(wave, strategy).deadlineMs === Infinity)) {
    const message =
      'No deadline: one silent or NonCompliant cluster holds the rollout for ever. Set progressDeadline';
    found.push(warning('NoDeadline', message));
  }
  const ungrouped = enforced.filter(({ group }) => group === UNGROUPED).flatMap(({ clusters }) => clusters);
  if (ungrouped.length > 0) {
    const message = `In no named group, and so last in their placement: ${listOf(ungrouped, 10)}`;
    found.push(warning('Ungrouped', message));
  }
  return staged && count > 0 ? [...found, ...bypassedCanary(content, awaited)] : found;
}

/** The canary is the first stage, or else the mandatory groups, or else the first group. */
function bypassedCanary({ rollout }: RolloutContent, awaited: readonly WaveCut[]): Finding[] {
  const filled = rollout.waves.filter(({ clusters }) => clusters.length > 0);
  const mandatory = filled.filter((wave) => wave.mandatory).map(({ group }) => group);
  const first = rollout.strategy.stages?.[0]?.name;
  const canaries = new Set(
    first === undefined && mandatory.length > 0 ? mandatory : [first ?? filled[0]?.group ?? ''],
  );
  if (awaited.some(({ group }) => canaries.has(group))) return [];
  const message = `No canary gets this change: no cluster of ${listOf([...canaries])} would try it. Let it reach one`;
  return [warning('CanaryBypassed', message)];
}
