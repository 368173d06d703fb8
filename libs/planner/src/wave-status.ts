import type { WaveState, WaveStatus } from '#api';
import type { Board, WaveStanding } from './board.js';
import type { WaveCheck } from './checks.js';
import type { Draft } from './draft.js';
import { approvalOf, hasPassed, type Turns } from './gate.js';
import { waveTitle } from './messages.js';

import type { Strategy } from './strategy.js';
import { summarize } from './summary.js';
import { plural, timeOf } from './words.js';

interface WaveContext {
  strategy: Strategy;
  checks: readonly WaveCheck[];
  turns: Turns;
  failed: ReadonlySet<WaveStanding>;
}

/** The waves as the record shows them. A wave that opens or passes goes on the timeline. */
export function recordWaves(draft: Draft, board: Board, context: WaveContext): void {
  const { record, nowMs } = draft;
  const opening = new Set<WaveStanding>();
  for (const { wave, revert } of context.turns.values()) if (!revert) opening.add(wave);
  const running = !record.halt && !record.finishedAt;

  record.waves = board.waves.map((wave): WaveStatus => {
    const { name, group, mandatory, clusters, awaited } = wave;
    const state = stateOf(wave, context);
    let { releasedAt, passedAt } = wave.previous ?? {};
    if (running && !releasedAt && opening.has(wave)) {
      releasedAt = timeOf(nowMs);
      const message = `${waveTitle(wave, board)} opened for ${plural(clusters.length, 'cluster')}`;
      draft.note('WaveReleased', message, { wave: name });
    }
    if (running && !passedAt && state === 'Passed' && clusters.some(({ finished }) => !finished)) {
      passedAt = timeOf(nowMs);
      draft.note('WavePassed', `${waveTitle(wave, board)} passed`, { wave: name });
    }
    let soakEndsAtMs = -Infinity;
    let deadlineAtMs = Infinity;
    for (const standing of running ? awaited : []) {
      soakEndsAtMs = Math.max(soakEndsAtMs, standing.soakEndsAtMs ?? -Infinity);
      if (standing.status !== 'Succeeded')
        deadlineAtMs = Math.min(deadlineAtMs, standing.deadlineAtMs ?? Infinity);
    }
    const approval = approvalOf(wave, { strategy: context.strategy, record });
    const nothingToApprove = approval === 'Required' && !clusters.some(({ held }) => held);
    return {
      name,
      group,
      state,
      summary: summarize(clusters),
      mandatory: mandatory || undefined,
      approval: nothingToApprove ? undefined : approval,
      releasedAt,
      passedAt,
      soakEndsAt: Number.isFinite(soakEndsAtMs) ? timeOf(soakEndsAtMs) : undefined,
      deadlineAt: Number.isFinite(deadlineAtMs) ? timeOf(deadlineAtMs) : undefined,
    };
  });
}

function stateOf(wave: WaveStanding, { checks, failed }: WaveContext): WaveState {
  if (failed.has(wave)) return 'Failed';
  if (wave.clusters.every(({ status }) => status === 'ToApply')) return 'Waiting';
  if (hasPassed(wave, checks)) return 'Passed';
  return wave.awaited.every(({ status }) => status === 'Succeeded') ? 'Soaking' : 'Progressing';
}
