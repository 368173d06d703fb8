import type { Patch } from './simulator.js';

export interface Fault {
  name: string;
  /** Deeds, settings and clusters. Only histories that have them all are played, which saves time and tells the oracle nothing. */
  needs: string[];
  patches: Patch[];
}

const PLANNER = 'libs/planner/src';
const ENGINE = 'libs/engine/src';
const TARGETING = 'libs/targeting/src';
const HUB = 'apps/hub/src';
const AGENT = 'apps/agent/src';

const fault = (name: string, needs: string, ...patches: Patch[]): Fault => ({
  name,
  needs: needs.split(' '),
  patches,
});

/** The faults of release 0.1.0, and some of the plainest that a planner could have. */
export const FAULTS = [
  fault('A cluster stops enforcing while it previews', 'edit previews', [
    `${PLANNER}/writes.ts`,
    "!replica || mode === 'Inform'",
    "!replica || mode !== 'KeepPrevious'",
  ]),
  fault("A report of OCM's agent on the spec before opens a gate", 'flawedEdit ocm', [
    'libs/protocol/src/ocm/token.ts',
    'digest(stamp)',
    "digest('')",
  ]),
  fault("A klusterlet's renewal ends a soak", 'edit serverDown soakMs ocm', [
    `${PLANNER}/soaks.ts`,
    "!slots.some(({ agent }) => agent === 'OCM')",
    'slots',
  ]),
  fault("A cluster with OCM's agent waits as inform", 'edit ocm', [
    `${PLANNER}/writes.ts`,
    "if (slot.agent === 'OCM') return 'KeepPrevious';",
    '',
  ]),
  fault("An inform copy has OCM's agent prune a renamed template", 'flawedEdit except renames prunes ocm', [
    `${TARGETING}/ocm/hazards.ts`,
    'if (!held) return false;',
    'return false;',
  ]),
  fault('A preview leaves out a change', 'edit previews current', [
    `${AGENT}/preview/previewer.ts`,
    '...writesOf(rehearsal),',
    '',
  ]),
  fault('A soak ends though the canary has no API server', 'edit serverDown soakMs current', [
    `${ENGINE}/planning.ts`,
    'proves ? presence?.provenAtMs : presence?.renewedAtMs',
    'presence?.renewedAtMs',
  ]),
  fault('An audit record is never added to', 'approve', [
    `${ENGINE}/audit/auditor.ts`,
    'merged(stored, audit)',
    'stored',
  ]),
  fault('A hold goes with its deleted record', 'deleteRecord', [
    `${PLANNER}/holds.ts`,
    ': lostItsRecord(snapshot)',
    ': false',
  ]),
  fault('A hold is lost in a restore', 'restore', [
    `${PLANNER}/holds.ts`,
    ': lostItsRecord(snapshot)',
    ': false',
  ]),
  fault('A missing strategy means All', 'dropStrategy', [
    `${PLANNER}/holds.ts`,
    'const strategyLost =',
    'const strategyLost = false, _ =',
  ]),
  fault("An approval outlives an input that changed with a cluster's label", 'input customise approve', [
    `${PLANNER}/fingerprint.ts`,
    'return sharedChanged && ',
    'return before.sources !== now.sources && ',
  ]),
  fault('An approval covers a wider Placement', 'widen approve', [
    `${PLANNER}/approvals.ts`,
    ' || outgrown(approval.group, entry)',
    '',
  ]),
  fault('A wave that is offline needs no approval', 'offline', [
    `${PLANNER}/gate.ts`,
    'wave.away.length + ',
    '',
  ]),
  fault('A ConstraintTemplate is not gated', 'ConstraintTemplate', [
    'libs/api/src/remediation.ts',
    " || spec['policy-templates'].some(actsOnDelivery)",
    '',
  ]),
  fault('A replica that was edited by hand is enforced', 'enforceReplica', [
    'libs/protocol/src/replica.ts',
    "intact ? 'Sealed' : 'Edited'",
    "'Sealed'",
  ]),
  fault('A missing replica is an order to prune', 'hubDown deleteReplica', [
    `${AGENT}/hub/deliveries.ts`,
    "if (removal) return this.#afterHandOver(delivery, 'Removed');",
    `if (assignment) delivery.removal ??= { ...assignment, order: { to: 'Remove', prune: true } };
     if (delivery.removal) return this.#afterHandOver(delivery, 'Removed');`,
  ]),
  fault('A CRD that is made again removes policies', 'remakeCrd', [
    `${PLANNER}/removals.ts`,
    '(bookkeeping.crds ?? crds) !== crds',
    'false',
  ]),
  fault('A ManagedCluster that is made again loses its policies', 'remakeCluster', [
    `${TARGETING}/departures.ts`,
    'uid !== undefined && uid !== release.cluster',
    'false',
  ]),
  fault('Replicas that are restored before their root are removed', 'restore', [
    `${ENGINE}/cleanup.ts`,
    '|| this.#wasBornHere(replica)',
    '|| true',
  ]),
  fault('An agent prunes by terms that changed while it was off', 'switchRemediation stopAgent current', [
    `${AGENT}/policies/departure.ts`,
    "const stated = removal ? statedBehavior(removal, template) : 'None';",
    "const stated = 'DeleteAll';",
  ]),
  fault("maxRemovals counts by the root's newest spec", 'switchPruning narrow', [
    `${TARGETING}/departures.ts`,
    '    replica,\n    doubt:',
    "replica: { ...replica, prunes: JSON.stringify(root.spec).includes('DeleteAll') }, doubt:",
  ]),
  fault('An object is pruned on its way to another policy', 'handOver pause keepPrevious two current', [
    `${ENGINE}/reservations.ts`,
    'if (dropped.length === 0) return [];',
    'return [];',
  ]),
  fault('A staged removal hits every cluster at once', 'delete stagedRemoval', [
    `${TARGETING}/departures.ts`,
    '(replica.prunes === true || emptied)',
    'false',
  ]),
  fault(
    'A rollback with no stored revision says "Rolled back"',
    'rollback deleteRevisions',
    [`${PLANNER}/rollback.ts`, 'if (slot.unstored) {', "if (slot.unstored) { return 'Hold';"],
    [`${ENGINE}/last-good.ts`, '...remembered, ', ''],
  ),
  fault("A secret shows in another policy's diff", 'secret current', [
    `${AGENT}/templates/secret-holders.ts`,
    'if (this.#entries.size === 0) return false;',
    'return false;',
  ]),
  fault('A rollback leaves what the bad revision added', 'flawedEdit rollback current', [
    `${AGENT}/undo/journals.ts`,
    'if (!assignment.undo || ',
    'if (assignment || ',
  ]),
  fault('An undo takes back a good revision too', 'flawedEdit rollback current', [
    `${AGENT}/undo/chapters.ts`,
    'chapters.slice((own < 0 ? base : own) + 1)',
    'chapters.slice(0)',
  ]),
  fault('A wave in which everyone failed reads Passed', 'flawedEdit', [
    `${PLANNER}/wave-status.ts`,
    "touched.some(isFailing) ? 'Failed' : 'Progressing'",
    "'Passed'",
  ]),
  fault('A wave that the change never touched reads Passed', 'input', [
    `${PLANNER}/wave-status.ts`,
    "? 'Passed' : 'Unchanged'",
    "? 'Passed' : 'Passed'",
  ]),
  fault('A policy that only informs halts', 'flawedInform', [
    `${PLANNER}/budgets.ts`,
    'slot.enforces && (silent',
    '(silent',
  ]),
  fault("Two agents overwrite each other's reports", 'twin', [
    `${AGENT}/hub/seat.ts`,
    '(before.instance ?? holder) === holder',
    'true',
  ]),

  fault('An earlier wave holds nothing back', 'edit', [
    `${PLANNER}/gate.ts`,
    'if (hasPassed(earlier, checks)) return false;',
    'return false;',
  ]),
  fault('An approval is not needed', 'edit', [
    `${PLANNER}/approvals.ts`,
    "? 'Given' : 'Required'",
    "? 'Given' : 'Given'",
  ]),
  fault('One cluster too many is in flight', 'Progressive', [
    `${PLANNER}/gate.ts`,
    'freeSlots <= 0',
    'freeSlots < 0',
  ]),
  fault('A replica counts for a new cluster of the same name', 'replace', [
    `${PLANNER}/slots.ts`,
    'replica?.release?.cluster === uid',
    'replica?.release',
  ]),
  fault('A closed window is ignored', 'edit calendar', [
    `${PLANNER}/gate.ts`,
    'return opening.open ? undefined : opening;',
    'return undefined;',
  ]),
  fault('A broken failure budget stops nothing', 'flawedEdit', [
    `${PLANNER}/plan.ts`,
    'failures.stops ||',
    '',
  ]),
  fault('A soak is 1 s short', 'edit soakMs', [
    `${PLANNER}/soaks.ts`,
    '>= sinceMs + soakMs',
    '>= sinceMs + soakMs - 1000',
  ]),
  fault('A Degraded cluster passes', 'brokenImage workloads', [
    `${TARGETING}/verdict.ts`,
    '(echo ?? judgesHealth(spec.rolloutStrategy)) ?',
    'false ?',
  ]),
  fault("A workload's status counts for the next generation", 'brokenImage workloads', [
    'libs/api/src/generations.ts',
    'generation === undefined',
    'true',
  ]),
  fault("A container's restart breaks no soak", 'restartContainer workloads soakMs', [
    `${AGENT}/health/monitor.ts`,
    'count > (before[id] ?? 0)',
    'false',
  ]),
  fault("An author's All overrules a FleetStrategy", 'govern sayAll', [
    `${TARGETING}/fleet-strategies.ts`,
    '(isRequired(strategy) || !owner.spec.rolloutStrategy)',
    '!owner.spec.rolloutStrategy',
  ]),
  fault('With no canary, a whole stage goes at once', 'govern leave', [
    `${PLANNER}/scout.ts`,
    'isAllTried ? undefined : first',
    'undefined',
  ]),
  fault("A group's own soak is not kept", 'carefulProd', [`${PLANNER}/pacing.ts`, 'given.soakMs ?? ', '']),
  fault('One person approves twice', 'carefulProd approve', [
    `${PLANNER}/approvals.ts`,
    'people.length >= needed',
    'people.length >= 1',
  ]),
  fault('A freeze holds no release', 'freeze edit', [
    `${PLANNER}/gate.ts`,
    'if (cluster.freeze)',
    'if (false)',
  ]),
  fault('A restraint holds no removal', 'freeze delete', [
    `${TARGETING}/restraints.ts`,
    'if (!this.objects.cluster(cluster)) return',
    'return',
  ]),
  fault('An exception holds no release', 'except edit', [
    `${TARGETING}/fleet.ts`,
    'this.observed.restraints.hasExceptions',
    'false',
  ]),
  fault('A skip lasts into the next rollout', 'skip edit', [
    `${PLANNER}/incidents.ts`,
    'skip.rolloutUID === rolloutUID',
    'true',
  ]),
  fault('An expedite lasts into the next rollout', 'expedite edit', [
    `${PLANNER}/incidents.ts`,
    'expedite?.rolloutUID === record.rolloutUID',
    'expedite !== undefined',
  ]),
  fault('A sign of life is dated by its arrival from a frozen gateway', 'edit lateRenewal soakMs', [
    `${HUB}/database/row-presences.ts`,
    'askedAtMs - Math.max(0, nowMs - ms)',
    'askedAtMs',
  ]),
  fault('An agent acts on an answer that lay in a frozen gateway', 'edit lateAnswer', [
    `${AGENT}/gateway/gateway-link.ts`,
    'askedAtMs > CONFIRMATION_MS',
    'askedAtMs > Infinity',
  ]),
  fault('A restored database keeps assignments that are out of date', 'edit databaseRestored', [
    'libs/database/src/marks.ts',
    'isLost(assignmentsMark(bucket))',
    'false',
  ]),
  fault('A hub keeps the rows that a restore has dropped', 'edit databaseRestored', [
    `${HUB}/database/row-replicas.ts`,
    "this.changed(undefined, this.#heldAt(key), 'list')",
    '',
  ]),
  fault("A summary of a row's report hides a failure", 'flawedEdit gateway', [
    'libs/database/src/replica-encoding.ts',
    'extended(rest, {',
    "extended(rest, { compliant: 'Compliant', rolloutStatus: 'Succeeded',",
  ]),
  fault('A move loses the replica', 'move', [
    `${HUB}/database/mover.ts`,
    'await (toGateway ?',
    'if (false) await (toGateway ?',
  ]),
  fault('An object that the hub forgot in a restore is pruned', 'lostHandOver two prunes fromScratch', [
    `${AGENT}/pruning/pruner.ts`,
    'forgotten?.includes(markOf(target))',
    'false',
  ]),
  fault(
    'A wave ends when its offline cluster loses its row',
    'edit lostWhileOffline soakMs ProgressivePerGroup',
    [`${PLANNER}/fleet-progress.ts`, 'isOpen(previous.get(row.name), record) ?', 'false ?'],
  ),
  fault(
    'A wave goes on with its other clusters when an offline one loses its row',
    'edit lostWhileOffline soakMs ProgressivePerGroup c2',
    [`${PLANNER}/fleet-progress.ts`, 'lacking.length === 0', 'lacking.length === 0 || clusters.length > 0'],
  ),
  fault(
    "A wave ends when its offline cluster loses one of a set's rows",
    'edit lostWhileOffline soakMs ProgressivePerGroup set',
    [
      `${PLANNER}/fleet-progress.ts`,
      'slots.some(({ replica }) => !replica)',
      'slots.every(({ replica }) => !replica)',
    ],
  ),
  fault('A gateway answers a sync from what it read before a change', 'edit gatewayFrozen', [
    'apps/gateway/src/session.ts',
    'this.#changes++;',
    '',
  ]),
];
