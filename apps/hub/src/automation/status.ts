import { printable, setCondition, type PolicyAutomation, type PolicyAutomationStatus } from '#api';
import { backoffMs } from '#kube';
import { timeOf } from '#planner/words';
import type { Problem } from './subjects.js';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 300_000;

export function afterFailure(
  { metadata: { generation = 0 }, status }: PolicyAutomation,
  message: string,
  nowMs: number,
): PolicyAutomationStatus {
  const attempts = (status?.retry?.attempts ?? 0) + 1;
  const at = timeOf(nowMs + backoffMs(attempts, FIRST_RETRY_MS, LONGEST_RETRY_MS));
  return {
    ...status,
    lastFailure: { at: timeOf(nowMs), message: printable(message) },
    retry: { at, attempts, generation },
  };
}

/** The status with a `Ready` condition that matches it. */
export function withReadiness(
  status: PolicyAutomationStatus,
  { metadata, spec }: PolicyAutomation,
  nowMs: number,
  problem?: Problem,
): PolicyAutomationStatus {
  let state: { status: 'True' | 'False'; reason: string; message: string };
  if (problem) {
    state = { status: 'False', ...problem };
  } else if (status.retry) {
    state = { status: 'False', reason: 'DeliveryFailed', message: status.lastFailure?.message ?? '' };
  } else if (spec.mode === 'disabled') {
    state = { status: 'True', reason: 'Disabled', message: 'Only the rerun annotation starts a run' };
  } else {
    state = { status: 'True', reason: 'Watching', message: 'No delivery is failing' };
  }
  const ready = { type: 'Ready', ...state, observedGeneration: metadata.generation };
  return { ...status, conditions: setCondition(status.conditions, ready, nowMs) };
}
