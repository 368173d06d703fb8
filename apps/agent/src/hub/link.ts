import type { Assignment, Integrity, Report, SignOfLife } from '#protocol';

/** An assignment as the hub holds it. A link gives the same object for as long as nothing in it changes. */
export interface Offer {
  assignment: Assignment;
  integrity: Integrity;
  /** Differs once the assignment has been deleted and made again. */
  id: string;
  /** Grows with each change under one `id`. */
  position: number;
  /** The report that the hub holds on it, which may be for an earlier stamp. */
  report?: Report;
}

/** The cluster's encryption keys, in base64. */
export type Keys = { key?: string; previousKey?: string };

export type HubEvent =
  /** Something in a policy's offer has changed, or it has come or gone. */
  | { type: 'offer'; policy: string }
  /** The offers are all known, or the hub is back after an outage. */
  | { type: 'connected' }
  | { type: 'leaseDuration' }
  | { type: 'keys'; keys: Keys };

/** The agent's only way to the hub. Assignments come in; reports, acknowledgements and signs of life go out. */
export interface HubLink {
  /** Whether `offered` has ever been complete. */
  readonly synced: boolean;
  readonly connected: boolean;
  readonly leaseDurationMs: number;
  /** The listener runs as each event arrives, and never before this call has returned. */
  start(listener: (event: HubEvent) => void): void;
  /** What was last heard, which may be behind the hub, or be history that is replayed after an outage. */
  offered(policy: string): Offer | undefined;
  offers(): Offer[];
  /** What the hub holds now. It rejects if that cannot be told. */
  confirm(policy: string): Promise<Offer | undefined>;
  /** Stores a report, unless the hub holds it already. One with `removed` acknowledges a removal. */
  report(policy: string, report: Report): Promise<void>;
  /**
   * Gives a sign of life, unless the hub's last one is from another instance than `holder`.
   * Either way it resolves to the sign that the hub held before. A renewal clears `rival`.
   */
  renew(sign: SignOfLife, holder: string): Promise<SignOfLife>;
  /** Tells the holder that another instance wants its place. It is no sign of life. */
  contest(instance: string): Promise<void>;
  /** What the hub holds now. */
  keys(): Promise<Keys | undefined>;
}
