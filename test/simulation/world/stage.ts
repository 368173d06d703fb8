import type { MemoryStore } from '#engine/in-memory';
import type { VirtualClock } from '#scheduling';
import type { Setup } from '../setup.js';
import type { GatewaySide } from './gateway/gateway-side.js';

/** What everyone in a world shares. */
export interface Stage {
  readonly setup: Setup;
  readonly clock: VirtualClock;
  /** The hub's API server. */
  readonly store: MemoryStore;
  readonly gateway?: GatewaySide;
  readonly random: () => number;
}
