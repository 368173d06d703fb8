import type { Clock } from '#scheduling';
import type { ClusterView } from './cluster/port.js';
import type { ClusterWriter } from './cluster/writer.js';

export type Log = Record<'info' | 'warn' | 'error', (fields: object, message: string) => void>;

export type Counted = 'evaluations' | 'fights' | 'prunes';

/** What the agent takes from the process that it runs in. */
export interface Runtime {
  /** Also the name of the agent's namespace, on the hub and on its own cluster. */
  clusterName: string;
  clock: Clock;
  random: () => number;
  log: Log;
  count: (event: Counted) => void;
  /** Aborts when the agent stops. */
  stopping: AbortSignal;
}

/** What every part of the agent is given. */
export interface Context extends Runtime {
  cluster: ClusterView;
  writer: ClusterWriter;
}
