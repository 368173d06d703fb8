import { printable } from '#api';
import { listOf } from '#planner/words';
import { shortRevision, type RolloutDetail, type Wave } from '#steering';
import { wayBackOf } from '#steering/way-back';
import { paint, toneOf } from '../../colour.js';
import { formatName } from '../../names.js';
import { progressBar } from '../../steering/bar.js';
import { nextSteps } from '../../steering/next-steps.js';
import { describeRules } from '../../steering/rules-text.js';
import { relativeTime } from '../../steering/times.js';
import { statusCell, table, type Cell } from '../../table.js';

const BAR_WIDTH = 24;

export interface RolloutStatus extends RolloutDetail {
  /** What is wrong with its clusters' agents. */
  agents?: string;
  /** Why the record may be out of date. */
  standstill?: string;
}

export function describeStatus(rollout: RolloutStatus): string {
  const now = new Date(rollout.now);
  const { waves, checks } = rollout;
  // Its own progress and strategy are for no cluster.
  if (rollout.reason === 'GovernedBySet' && !rollout.paused) {
    const title = paint('strong', `${formatName(rollout.owner)} in ${rollout.namespace}`);
    return [`${title}: GovernedBySet\n${paint(undefined, rollout.message)}`, nextSteps(rollout)]
      .filter(Boolean)
      .join('\n\n');
  }
  const checkRows = checks.map((check) => [check.name, check.wave, statusCell(check.result), check.message]);
  return [
    rollout.standstill && paint('bad', `${rollout.standstill}.`),
    heading(rollout, now),
    waves.length > 0 &&
      table(
        ['WAVE', 'STATE', 'PROGRESS', ''],
        waves.map((wave) => waveRow(wave, rollout, now)),
      ),
    describeHealth(rollout),
    checks.length > 0 && table(['CHECK', 'WAVE', 'RESULT', 'MESSAGE'], checkRows),
    describeRules(rollout),
    rollout.agents && paint('warning', printable(rollout.agents)),
    nextSteps(rollout),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function heading(rollout: RolloutDetail, now: Date): string {
  const { owner, namespace, rolloutStatus, reason, pausedBy } = rollout;
  const facts = [
    rollout.rolloutUID && `Rollout ${rollout.rolloutUID}`,
    rollout.strategy,
    describeProgress(rollout),
    rollout.startedAt && `started ${relativeTime(rollout.startedAt, now)}`,
    rollout.finishedAt && `finished ${relativeTime(rollout.finishedAt, now)}`,
    rollout.nextWindowAt && `next window ${relativeTime(rollout.nextWindowAt, now)}`,
    rollout.paused && (pausedBy?.by ? `paused by ${pausedBy.by}` : 'paused'),
  ];
  const state = reason === rolloutStatus ? reason : `${rolloutStatus} (${reason})`;
  return [
    `${paint('strong', `${formatName(owner)} in ${namespace}`)}: ${paint(toneOf(rolloutStatus), state)}`,
    paint(rollout.needsPerson ? 'warning' : undefined, rollout.message),
    paint('faint', facts.filter(Boolean).join(', ')),
  ].join('\n');
}

/** Under a rollback the counts are of the way back, and say nothing for the rollout's own revision. */
function describeProgress({ summary, revision = '', restoredRevision, rollback }: RolloutDetail): string {
  const count = `${summary.succeeded}/${summary.clusters}`;
  if (!rollback || rollback.refusal) return `${count} succeeded`;
  const given = `revision ${shortRevision(revision)} given up`;
  return restoredRevision
    ? `${given} for ${shortRevision(restoredRevision)}, ${count} succeeded since`
    : given;
}

function describeHealth({ health }: RolloutDetail): string | undefined {
  if (!health) return undefined;
  const counts = { Degraded: health.degraded, Progressing: health.progressing, Healthy: health.healthy };
  const parts = Object.entries(counts).flatMap(([state, count]) =>
    count > 0 ? paint(toneOf(state), `${count} ${state}`) : [],
  );
  return [`Health: ${parts.join(', ')}`, health.message && paint(undefined, health.message)]
    .filter(Boolean)
    .join('\n  ');
}

function waveRow(wave: Wave, rollout: RolloutDetail, now: Date): Cell[] {
  const { name, state, summary, mandatory, approval, approvals, soakEndsAt, deadlineAt } = wave;
  const notes = [
    mandatory && 'mandatory',
    approval && (approval === 'Given' ? 'approved' : 'needs approval'),
    approvals &&
      `${approvals.by.length} of ${approvals.needed} approvals${approvals.by.length > 0 ? ` (${listOf(approvals.by)})` : ''}`,
    summary.failed > 0 && `${summary.failed} failed`,
    summary.timeOut > 0 && `${summary.timeOut} timed out`,
    summary.skipped > 0 && `${summary.skipped} skipped`,
    soakEndsAt && `soak ends ${relativeTime(soakEndsAt, now)}`,
    deadlineAt && `deadline ${relativeTime(deadlineAt, now)}`,
  ];
  return [
    name,
    statusCell(wayBackOf(wave, rollout) ?? state),
    [...progressBar(summary, BAR_WIDTH), { text: ` ${summary.succeeded}/${summary.clusters}` }],
    notes.filter(Boolean).join(', '),
  ];
}
