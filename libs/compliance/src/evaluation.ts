import type { KubeObject, Precedent } from '#api';
import type { Fights } from './fights.js';
import type { EvaluatedStatus, ObjectRef, RelatedObject, Verdict } from './status.js';

/** One that is `secret` has digests of secret values, and must not be stored. */
export type KnownPrecedent = Precedent & { secret?: boolean };

/** The objects into which any template on the cluster has written a secret. */
export interface SecretHolders {
  has(object: KubeObject): boolean;
  /** Called before the write. It resolves once the fact is stored. */
  add(object: ObjectRef): Promise<void>;
}

export interface EvaluationOptions {
  now: () => Date;
  /** Waits between the attempts to create an object again after its deletion. */
  sleep?: (durationMs: number) => Promise<void>;
  /** The cluster's keys, newest first. Asked for only if the policy holds ciphertext. */
  decryptionKeys?: () => Promise<Buffer[]>;
  /** Rows kept beside the status, such as those that wait to be pruned. */
  remembered?: RelatedObject[];
  /** An earlier evaluation rendered a secret, which may still be in the objects, so no diff may show values. */
  handledSecrets?: boolean;
  secretHolders?: SecretHolders;
  /** Those of the last evaluation that was no preview. */
  precedents?: KnownPrecedent[];
  /** It only reads, to show what enforcing would do. */
  preview?: boolean;
  /** Kept from one enforcement to the next. */
  fights?: Fights;
}

export interface Write {
  verb: 'create' | 'update' | 'delete';
  object: ObjectRef;
}

export interface Evaluated {
  outcome: 'evaluated';
  compliant: Verdict;
  /** Oldest first. A write logs the violation and then the success. */
  messages: string[];
  status: EvaluatedStatus;
  /** A template error, a kind that is not served, or a refused write. */
  cannotBeApplied: boolean;
  /** It is not known which objects the policy names, so none has dropped out. */
  pruningSuspended: boolean;
  /** Earlier rows that the policy no longer names. */
  dropped: RelatedObject[];
  writes: Write[];
  /** An object changed after it was judged. That news has been read, so nothing else will prompt its repair. */
  unsettled: boolean;
  precedents: KnownPrecedent[];
  /** The diffs of entries with `recordDiff: Log`. */
  loggedDiffs: string[];
  /** By `objectKey`: the paths at which an object differs, as far as they may be shown. */
  differences: ReadonlyMap<string, string[]>;
  /** An object's definition was rendered from a secret. */
  handledSecrets: boolean;
}

/** The cluster did not answer. This is no verdict: try again. */
export interface Interrupted {
  outcome: 'interrupted';
  error: Error;
  /** The earlier rows and what was created before the failure. Store them, or the policy forgets it. */
  relatedObjects: RelatedObject[];
  precedents: KnownPrecedent[];
  writes: Write[];
}

export type Evaluation = Evaluated | Interrupted;
