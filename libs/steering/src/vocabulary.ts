// This file imports nothing, so a browser can load it.

export const ORDER_NAMES = [
  'approve',
  'pause',
  'resume',
  'retry',
  'rollback',
  'skip',
  'expedite',
  'confirm-removal',
] as const;
export type OrderName = (typeof ORDER_NAMES)[number];

export const ORDER_LIMITS = { reasonLength: 512, clustersPerSkip: 1000, skips: 100 } as const;

/** A revision as people are shown it, and as they may type it. */
export function shortRevision(revision: string): string {
  return revision.slice(0, 8);
}

/** The letters of a grid's `states`. Soaking and Passed are both Succeeded. */
export const CELL_STATES = {
  ToApply: 'W',
  Progressing: 'P',
  Soaking: 'S',
  Passed: 'D',
  Failed: 'F',
  TimeOut: 'T',
  Skip: 'K',
} as const;

/** The letters of a grid's `compliance`. */
export const CELL_COMPLIANCE = { Compliant: 'C', NonCompliant: 'N', Pending: 'P', Unknown: '-' } as const;

export const REST_LIMITS = {
  bodyBytes: 16 * 1024,
  tokenLength: 12 * 1024,
  defaultPageSize: 500,
  maxPageSize: 5000,
  diffGroups: 100,
  leftoverClusters: 100,
  fleetExportRows: 20_000,
  /** Each user may spend this many requests at once, and earns `requestsPerSecond` back. */
  requestBurst: 500,
  requestsPerSecond: 100,
  /** What a route that reads replicas live counts for. */
  liveReadCost: 20,
  /** Each address may present this many bad tokens at once, and earns `badTokensPerSecond` back. */
  badTokenBurst: 100,
  badTokensPerSecond: 10,
  streamsPerUser: 20,
  streams: 500,
  /** A stream pings this often. One that is silent for much longer is stale. */
  pingSeconds: 5,
  /** How long a verdict on a token or a permission is reused. */
  reviewCacheSeconds: 5,
} as const;

/** The headings under which a preview's notes are shown, in order, apart from its changes. */
export const NOTE_HEADINGS = {
  Fails: 'Would fail',
  Unknown: 'Not known',
  Irreversible: 'Could not be undone',
  Guard: 'Would still be NonCompliant',
  Stays: 'Would be left behind',
} as const;

/** How a cluster stands with the hub. */
export const CLUSTER_STATES = [
  'Available',
  'Overdue',
  'Unreachable',
  'Unavailable',
  'NotAccepted',
  'NotJoined',
  'Deleting',
] as const;

/** What the fleet is counted and filtered by, worst first. A cluster may have several. */
export const FINDINGS = [
  'Degraded',
  'Offline',
  'NonCompliant',
  'Overdue',
  'Leftovers',
  'Pending',
  'NoReport',
  'NotJoined',
  'NotAccepted',
  'Deleting',
  'Excepted',
  'Compliant',
] as const;
export type Finding = (typeof FINDINGS)[number];

/** The letters of a fleet's `verdicts`. Waiting and Excepted are both NonCompliant. */
export const VERDICT_LETTERS = {
  Degraded: 'D',
  NonCompliant: 'N',
  Waiting: 'W',
  Excepted: 'E',
  Pending: 'P',
  NoReport: '?',
  Compliant: 'C',
  NotPlaced: '-',
} as const;
export type VerdictName = keyof typeof VERDICT_LETTERS;
