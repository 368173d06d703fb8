import type { Hubs } from '../world/hubs.js';
import type { Site } from '../world/site.js';
import type { Stage } from '../world/stage.js';
import type { User } from '../world/user.js';

/** The world, as far as the oracle may look at it. */
export interface Scene extends Stage {
  readonly sites: ReadonlyMap<string, Site>;
  readonly hubs: Hubs;
  readonly user: User;
  /** What people did, in words. */
  readonly story: string[];
  /** Whether a write comes from a person or an accident, and not from the product. */
  readonly byHand: boolean;
  readonly actedAtMs: number;
  /** Whether the hub had taken in all that came before the deed under way. */
  readonly calmBeforeAct: boolean;
  isOn(episode: string): boolean;
  dated(words: string): string;
}
