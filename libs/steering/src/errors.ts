import type { Problem } from './rest.js';

export type RefusalCode =
  | 'not-found'
  | 'stale-rollout'
  | 'stale-removal'
  | 'unknown-group'
  | 'unknown-revision'
  | 'unknown-cluster'
  | 'too-many-skips'
  | 'governed-by-set'
  | 'bad-continue'
  | 'busy';

/** A request that cannot be met as it stands. Nothing was stored. */
export class SteeringError extends Error {
  constructor(
    readonly code: RefusalCode,
    message: string,
    readonly facts: Pick<Problem, 'rolloutUID' | 'groups' | 'revisions' | 'governedBy'> = {},
  ) {
    super(message);
  }
}
