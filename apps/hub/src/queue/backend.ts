import { pause } from '#kube';
import type { Lane, LaneDriver } from './lane.js';

/** Decides which hub runs a due key, and when. It holds no truth: a sweep restores whatever it loses. */
export interface Backend extends LaneDriver {
  /** Whether this hub takes work, which a stand-by does not. */
  readonly working: boolean;
  /** What keeps it from being ready. */
  readonly problem: string | undefined;
  /** Its server answers, and takes no writes. */
  readonly refusesWork?: boolean;
  /** Sweeps the lanes whenever it begins to work. */
  start(lanes: readonly Lane[]): void;
  /** While paused it starts no pass. */
  setPaused(paused: boolean): void;
  /** Due keys that wait for a pass. */
  depth(lane: Lane): Promise<number>;
  /** Aborts the running passes, and hands what is left to any other hub. */
  stop(): Promise<void>;
}

/** Waits for the work, but no longer than this, and whether or not it succeeds. */
export async function waitAtMost(durationMs: number, work: Promise<unknown>): Promise<void> {
  const finished = new AbortController();
  await Promise.race([work.catch(() => undefined), pause(durationMs, finished.signal)]);
  finished.abort();
}
