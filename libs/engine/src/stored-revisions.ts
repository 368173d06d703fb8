import { digest, KINDS, type KubeObject, type PolicyRollout } from '#api';
import type { CopySource, Lookups } from '#replica';
import type { RevisionEntry, StoredMember } from './ports.js';
import { ownerReference } from './records.js';

/** Holds the UID of the PolicyRollout. */
export const RECORD_LABEL = 'tranche.dev/record';
const REVISION_LABEL = 'tranche.dev/revision';
const LOOKUPS_LABEL = 'tranche.dev/looks-up';
const ROUND_LABEL = 'tranche.dev/round';

/** The ControllerRevision that holds one member of one Succeeded rollout. */
export interface StoredRevision extends KubeObject {
  revision: number;
  data: CopySource;
}

export function storedRevision(
  owner: PolicyRollout,
  { revision, round, source, lookups = {} }: StoredMember,
): StoredRevision {
  const { uid = '', namespace } = owner.metadata;
  return {
    apiVersion: KINDS.ControllerRevision.apiVersion,
    kind: KINDS.ControllerRevision.kind,
    metadata: {
      name: `tranche-${digest([uid, revision, source.root.metadata.name]).slice(0, 20)}`,
      namespace,
      labels: {
        [RECORD_LABEL]: uid,
        [REVISION_LABEL]: revision,
        [ROUND_LABEL]: String(round),
        ...(Object.keys(lookups).length > 0 && { [LOOKUPS_LABEL]: 'true' }),
      },
      ownerReferences: [ownerReference(owner)],
    },
    revision: round,
    data: source,
  };
}

/** 0.1.0 kept one revision, and no label for its round. */
export function revisionEntry({ metadata: { name, labels = {} } }: KubeObject): RevisionEntry {
  return {
    name,
    revision: labels[REVISION_LABEL] ?? '',
    round: Number(labels[ROUND_LABEL] ?? 0),
    looksUp: LOOKUPS_LABEL in labels,
  };
}

export function storedMember(stored: StoredRevision, lookups?: Lookups): StoredMember {
  return { revision: revisionEntry(stored).revision, round: stored.revision, source: stored.data, lookups };
}
