import type { ManagedClusterStatus } from '#api';
import type { Context } from '../context.js';
import type { HubLink } from './link.js';

/** Where the agent posts what it knows of its cluster. */
export interface StatusBoard {
  /** The listener runs when a post may be due. */
  onChange(listener: () => void): void;
  /**
   * Stores what `revise` makes of the status, if that differs. Facts that another reports are to be left alone.
   * Resolves to the milliseconds after which to post again, if that is needed.
   */
  post(
    revise: (held: ManagedClusterStatus | undefined, ownsFacts: boolean) => ManagedClusterStatus,
  ): Promise<number | undefined>;
}

/** One of the ways to the hub, with all that the process needs of it. */
export interface Way {
  link: HubLink;
  board: StatusBoard;
  start?(context: Context): void;
  /** Waits for work under way. */
  stop?(): Promise<void>;
  close?(): Promise<void>;
}
