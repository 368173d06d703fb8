import { digest, KINDS, type KubeObject, type PolicyRollout } from '#api';
import type { CopySource } from '#replica';
import type { RevisionEntry } from './ports.js';
import { ownerReference } from './records.js';

const RECORD_LABEL = 'tranche.dev/record';
const REVISION_LABEL = 'tranche.dev/revision';

/** The ControllerRevision that holds one member of one Succeeded rollout. */
export interface StoredRevision extends KubeObject {
  revision: number;
  data: CopySource;
}

export function storedRevision(
  owner: PolicyRollout,
  { revision, round, source }: { revision: string; round: number; source: CopySource },
): StoredRevision {
  const { uid = '', namespace } = owner.metadata;
  return {
    apiVersion: KINDS.ControllerRevision.apiVersion,
    kind: KINDS.ControllerRevision.kind,
    metadata: {
      name: `tranche-${digest([uid, revision, source.root.metadata.name]).slice(0, 20)}`,
      namespace,
      labels: revisionLabels(owner, revision),
      ownerReferences: [ownerReference(owner)],
    },
    revision: round,
    data: source,
  };
}

/** The labels that find a rollout's stored revisions, or the members of one. */
export function revisionLabels(
  { metadata: { uid = '' } }: PolicyRollout,
  revision?: string,
): Record<string, string> {
  return { [RECORD_LABEL]: uid, ...(revision !== undefined && { [REVISION_LABEL]: revision }) };
}

export function revisionEntry({ metadata: { name, labels }, revision }: StoredRevision): RevisionEntry {
  return { name, revision: labels?.[REVISION_LABEL] ?? '', round: revision };
}
