import type { RelatedObject, Unstructured } from '#api';
import type { Context } from '../context.js';
import type { Recording } from '../undo/recording.js';
import type { StoredSecretHolders } from './secret-holders.js';
import type { TemplateResult } from './template-result.js';

/** What a template is to be judged by. */
export interface TemplateTask {
  /** The spec as the policy gives it, so that an edit of the local object changes nothing. */
  definition: Unstructured;
  /** A new version is evaluated at once, whatever the interval. */
  version: string;
  /** This version was already reported before the agent started. */
  reported: boolean;
  /** The last report on this version says Succeeded. */
  succeeded?: boolean;
  waiting: boolean;
  /** Asked before each write. */
  mayWrite: () => boolean;
  /** Absent where no journal is kept. */
  recording?: Recording;
  /** What the policy's other templates created: an object that moves between them is still the policy's. */
  createdBySiblings: () => RelatedObject[];
}

/** Evaluates one template of a kind that the agent knows, and holds its status between passes. */
export interface Evaluator {
  /** Newer than the stored one while a write is outstanding. */
  readonly status: object;
  /** When it next wants a pass, if nothing changes before then. */
  readonly dueInMs: number | undefined;
  /** Evaluates if that is due, and else repeats the last outcome. Throws when the cluster does not answer. */
  run(task: TemplateTask): Promise<TemplateResult>;
  /** Makes the next run read again whatever it watches. */
  distrust(): void;
  /** Ends its watches. The next run evaluates afresh. */
  suspend(): void;
}

export interface EvaluatorTools extends Context {
  secretHolders: StoredSecretHolders;
  keyring: {
    /** Changes when the keys do. */
    readonly version: string | undefined;
    keys(options: { fresh: boolean }): Promise<Buffer[]>;
  };
}
