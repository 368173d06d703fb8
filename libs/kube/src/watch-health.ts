export interface WatchHealth {
  /** Whether the cache is following the server. A silent connection shows only once its watch is overdue. */
  readonly connected: boolean;
  readonly connectedSinceMs?: number;
  /** When the cache last came back from more than 2 s without news. A slow first list is no outage. */
  readonly lastOutageEndedAtMs?: number;
  /** Why it is not connected. */
  readonly error?: Error;
}

const BRIEF_GAP_MS = 2000;

/** Tells outages from the brief gaps between one watch and the next. */
export class HealthTracker {
  #health: WatchHealth = { connected: false };
  #lostAtMs?: number;

  constructor(private readonly onChange: (health: WatchHealth) => void) {}

  get health(): WatchHealth {
    return this.#health;
  }

  lost(error: Error, sinceMs: number): void {
    const { connected, lastOutageEndedAtMs } = this.#health;
    this.#lostAtMs ??= sinceMs;
    this.#health = { connected: false, lastOutageEndedAtMs, error };
    if (connected) this.onChange(this.#health);
  }

  connected(nowMs: number): void {
    if (this.#health.connected) return;
    const wasOutage = nowMs - (this.#lostAtMs ?? nowMs) > BRIEF_GAP_MS;
    const lastOutageEndedAtMs = wasOutage ? nowMs : this.#health.lastOutageEndedAtMs;
    this.#lostAtMs = undefined;
    this.#health = { connected: true, connectedSinceMs: nowMs, lastOutageEndedAtMs };
    this.onChange(this.#health);
  }
}
