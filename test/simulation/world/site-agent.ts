import type { MemoryCluster } from '#agent/stand-ins';
import type { Policy } from '#api';
import type { Stage } from './stage.js';

export interface SiteAgent {
  /** With nothing in memory. */
  start(): void;
  kill(): void;
  setCut(cut: boolean): void;
  /** A replica has changed, or is gone. */
  hear(name: string, replica: Policy | undefined): void;
}

/** The cluster on which an agent runs. */
export interface Host {
  readonly stage: Stage;
  readonly name: string;
  readonly api: MemoryCluster;
  readonly forbids: boolean;
  readonly usesGateway: boolean;
}
