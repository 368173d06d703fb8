export * from './names.js';
export type { ApprovalTerms, Bookkeeping, Cohort } from './bookkeeping.js';
export type { RolloutCheck, RolloutWindow } from './gates.js';
export type { HealthRule, HealthSettings, HealthWatch } from './health.js';
export { judgesHealth } from './judges-health.js';
export type { RolloutOrders } from './orders.js';
export type {
  CheckResult,
  KeptRevision,
  PastRollout,
  PolicyRollout,
  Restraint,
  RolloutEvent,
  RolloutInput,
  RolloutRecord,
  StrategySetting,
  WaveStatus,
} from './policy-rollout.js';
export type { RolloutSummary } from './progress.js';
export type { RolloutStrategy } from './strategy.js';
