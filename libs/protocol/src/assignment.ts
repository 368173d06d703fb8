import type { PolicySpec } from '#api';

/** Why the hub gave an assignment its stamp. */
export type Cause =
  'Rollout' | 'Retry' | 'Revert' | 'Rollback' | 'Recall' | 'Exception' | 'Left' | 'Disabled' | 'Deleted';

/** One policy as one cluster gets it. */
export interface Content {
  labels: Record<string, string>;
  annotations: Record<string, string>;
  spec: PolicySpec;
}

export type Order =
  /** Apply the content, with the remediation that it states. */
  | { to: 'Release' }
  /** Evaluate the content as inform, whatever it states. Write and delete nothing. */
  | { to: 'Wait' }
  /** The policy is removed. With `prune`, so are its objects, as far as the content asks for that. */
  | { to: 'Remove'; prune: boolean };

/** All that the hub tells one cluster about one policy. The lack of an assignment tells it nothing. */
export interface Assignment {
  /** The root, as `<namespace>.<name>`. */
  policy: string;
  revision: string;
  /** Only ever compared for equality. OCM's hub gives none. */
  stamp: string | undefined;
  order: Order;
  /** Absent from a hub that states no removals. */
  cause?: Cause;
  content: Content;
  /** Objects, by `objectKeyOf`, that another policy's waiting change will take over. None of them is pruned. */
  reserved?: readonly string[];
  /** The marks of the objects that earlier revisions made, as far as the hub knows. It reserves no others. */
  dropped?: readonly string[];
  /**
   * Leave to undo, before the content is applied and also while it waits. The agent reverses what it wrote under
   * `abandoned`, and under any revision that came after an earlier release of this one, unless the content asks for it.
   */
  undo?: { abandoned: readonly string[] };
  /** A revision to evaluate as inform, beside the one in force. */
  next?: Next;
  /** Of one that waits: what its release will state, for a preview to go by. */
  onRelease?: Pick<PolicySpec, 'remediationAction'> & Pick<Assignment, 'undo'>;
}

/** The assignment that a release would bring. */
export type Next = Pick<Assignment, 'revision' | 'content' | 'reserved' | 'undo'>;

/** Whether this assignment's hub would say so if it removed the policy. Any other can only delete the replica. */
export function statesRemovals({ cause }: Pick<Assignment, 'cause'>): boolean {
  return cause !== undefined;
}
