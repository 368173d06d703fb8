/** Bounds on what users may ask for. Each is far above real use; input past one is refused. */
export const LIMITS = {
  /** A Policy's spec as JSON. A replica must still fit in etcd's 1.5 MiB with its status beside it. */
  policyBytes: 1024 * 1024,
  templatesPerPolicy: 500,
  policiesPerSet: 500,
  /** Entries in a PolicyOverride's `match`, and in its `patch`. */
  rulesPerOverride: 100,
  /** Decision groups that one Placement may yield. */
  groupsPerPlacement: 2000,
  /** The length of one CEL expression in a Placement. */
  celCharacters: 4096,
  /** Turns of all its loops together, for one cluster. */
  celLoopSteps: 10_000,
} as const;
