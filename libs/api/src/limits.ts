/** Bounds on what users may ask for. Each is far above real use; input past one is refused. */
export const LIMITS = {
  /** A Policy's spec as JSON. A replica must still fit in etcd's 1.5 MiB with its status beside it. */
  policyBytes: 1024 * 1024,
  /** Of lists and maps in an object, the object itself included. */
  nesting: 200,
  templatesPerPolicy: 500,
  /** For all of a policy's hub templates, on one cluster. */
  hubTemplateSteps: 2_000_000,
  /** A policy's own and its templates', counting each member of a set that one names. */
  dependenciesPerPolicy: 5000,
  policiesPerSet: 500,
  /** That one PolicyAutomation selects. Its status has a cursor for each. */
  policiesPerAutomation: 2000,
  /** Entries in a PolicyOverride's `match`, and in its `patch`. */
  rulesPerOverride: 100,
  /** Labels and expressions in one selector. An expression may list any number of values. */
  selectorTerms: 100,
  /** Decision groups that one Placement may yield. */
  groupsPerPlacement: 2000,
  /** Predicates in one Placement; and its CEL expressions, its tolerations, its prioritizers; a rule's conditions. */
  entriesPerPlacement: 200,
  /** Selector terms in all of a Placement's predicates and groups. */
  termsPerPlacement: 10_000,
  /** The length of one CEL expression. */
  celCharacters: 4096,
  /** The length of all of a Placement's. */
  celCharactersPerPlacement: 32_768,
  /**
   * What a Placement's expressions may spend on selecting one cluster, and again on finding its group; and a
   * health rule on one object.
   */
  celSteps: 20_000,
  /** A strategy's health rules; and the entries of its `health.watch`. */
  healthEntries: 20,
  regexCharacters: 2048,
  /** A regular expression with its counted repetitions written out. */
  regexSize: 10_000,
} as const;
