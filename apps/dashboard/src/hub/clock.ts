import { Store, useStore } from './store.js';

// The browser's own clock may be wrong, so every time on screen is measured against the hub's.
let hubAheadMs = 0;

const ticks = new Store(hubNowMs());
setInterval(() => ticks.set(hubNowMs()), 1000);

export function hubNowMs(): number {
  return toHubMs(Date.now());
}

export function toHubMs(browserMs: number): number {
  return browserMs + hubAheadMs;
}

/** Sets the clock by any answer that carries the hub's time. */
export function noteHubTime(answer: unknown): void {
  const { now } = answer as { now?: string };
  if (now === undefined) return;
  const aheadMs = Date.parse(now) - Date.now();
  // A smaller difference is the network's delay, and following it would make countdowns stutter.
  if (Math.abs(aheadMs - hubAheadMs) < 1000) return;
  hubAheadMs = aheadMs;
  ticks.set(hubNowMs());
}

/** The hub's time, once a second. */
export function useNowMs(): number {
  return useStore(ticks);
}
