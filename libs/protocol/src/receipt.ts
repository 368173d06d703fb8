import { ANNOTATIONS, digest, type ObjectMeta } from '#api';
import type { Cause } from './assignment.js';
import type { NextReceipt } from './next.js';

/** Holds the receipt, as JSON. */
export const RECEIPT_ANNOTATION = 'tranche.dev/release';
/** A digest of the hub's annotations. It shows an edit by hand; it is no defence against a forger. */
export const SEAL_ANNOTATION = 'tranche.dev/seal';

/** The facts that the hub stores with an assignment, in the same write, and reads back to plan. */
export interface Release {
  /** The UID of the PolicyRollout that wrote it. */
  record: string;
  round: number;
  wave: string;
  /** The UID of the ManagedCluster. */
  cluster: string;
  /** The UID of the root. 0.1.0 recorded neither this nor `cause`. */
  root?: string;
  cause?: Cause;
  /** The revision with which this cluster last finished a rollout. */
  good?: string;
  /** The beginnings of those with which it finished before that, newest first and apart by spaces. */
  had?: string;
  /** This release is a change that no rollout has finished with yet. */
  trial?: true;
  /** The earlier ones of that kind, with their rounds, since the cluster last finished a rollout. */
  tried?: readonly (readonly [revision: string, round: number])[];
  /** The assignment's `undo.abandoned`. */
  undo?: readonly string[];
  /** A digest of the strategy that it carries, where that is not just the one on its root. */
  terms?: string;
  /** On a waiting replica: the `undo` that its release will have. */
  undoOnRelease?: readonly string[];
  /** The policy has had waves. */
  staged?: true;
  /** A removal that would prune must wait for its turn. */
  stagedRemoval?: true;
  /** On a waiting replica: the last released one prunes. */
  prunes?: true;
  /** On a waiting replica: a digest of the last released one's templates that act on delivery. */
  delivered?: string;
  /** Released after a later wave had opened. */
  late?: true;
  /** Sent back to waiting by a halt, past its deadline. */
  timedOut?: true;
  /** When the hub last asked OCM's agent to answer again under this stamp. */
  askedAtMs?: number;
}

/** A release as a replica stores it, with what shows that the replica is as the hub wrote it. */
export interface Receipt extends Release {
  /** A digest of the metadata and strategy that it was written with. */
  shape: string;
  /** A digest of the spec as written, and the generation that this gave it. A higher one is an edit. */
  spec: string;
  generation: number;
  /** The resourceVersion that it replaced, which makes every write's seal a new one. */
  over?: number;
  /** The UID of the replica that it replaced. A restored copy has another. */
  uid?: string;
  /** It enforces though its root does not, by a binding or an override. */
  overridden?: true;
  /** Checksums of the objects that earlier revisions made, and that the agent may yet prune. */
  dropped?: readonly string[];
  /** The policy is removed from this cluster. */
  removal?: { prune: boolean };
  reserved?: readonly string[];
  next?: NextReceipt;
  /** On a waiting replica: its copy has no remediationAction, so each template will follow its own. */
  ownActions?: true;
  /** Its spec bears tokens for OCM's agent, or would if that had not refused them. */
  tokens?: 'Sent' | 'Refused';
  /** The cluster may still have a template that this spec lacks, and whose deletion would change it. */
  retires?: true;
}

const SEALED = [ANNOTATIONS.revision, ANNOTATIONS.lastReplicated, ANNOTATIONS.waiting, RECEIPT_ANNOTATION];

/** Stored, so its recipe is fixed. */
export function sealOf(cluster: string, annotations: Readonly<Record<string, string | undefined>>): string {
  return digest([cluster, ...SEALED.map((key) => annotations[key] ?? '')].join('\n')).slice(0, 12);
}

/** Undefined on a replica that Tranche did not write, or whose annotations someone changed. */
export function receiptOf({ namespace = '', annotations = {} }: ObjectMeta): Receipt | undefined {
  if (annotations[SEAL_ANNOTATION] !== sealOf(namespace, annotations)) return undefined;
  try {
    return JSON.parse(annotations[RECEIPT_ANNOTATION] ?? '') as Receipt;
  } catch {
    return undefined;
  }
}
