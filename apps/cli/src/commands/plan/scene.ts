import type { Targeting, RolloutContent } from '#targeting';

export interface Scene {
  targeting: Targeting;
  content: RolloutContent;
}
