import { ANNOTATIONS, isRecord, isTrackingKey, LABELS, POLICY_GROUP, replicaName, TRANCHE_GROUP } from '#api';
import type { Policy } from '#api';
import type { Definition } from './stage.js';
import type { CopyContent } from './types.js';

export const COPY_ANNOTATIONS = {
  /** The time that the replica's templates read from `now`. */
  renderedAt: `${TRANCHE_GROUP}/rendered-at`,
  /** The fingerprint of the key that the replica's secrets are encrypted with. */
  encryptionKey: `${TRANCHE_GROUP}/encryption-key`,
} as const;

/** These describe one object, or are the hub's to set. A root made from an exported replica has them. */
const NEVER_COPIED = new Set<string>([
  ANNOTATIONS.lastApplied,
  ANNOTATIONS.lastReplicated,
  ANNOTATIONS.hubTemplatesError,
  ANNOTATIONS.encryptionIv,
  LABELS.clusterName,
  LABELS.clusterNamespace,
]);

export function templatesDisabled(annotations: unknown): boolean {
  return (
    isRecord(annotations) &&
    /^(1|t|T|true|True|TRUE)$/.test(String(annotations[ANNOTATIONS.disableTemplates]))
  );
}

/** What all of a root's replicas carry. */
export function sharedMetadata({ metadata, spec }: Policy): Omit<CopyContent, 'spec'> {
  const isCopied = (key: string): boolean =>
    !NEVER_COPIED.has(key) &&
    !isTrackingKey(key) &&
    !key.startsWith(`${TRANCHE_GROUP}/`) &&
    (key !== ANNOTATIONS.triggerUpdate || templatesDisabled(metadata.annotations)) &&
    (spec.copyPolicyMetadata !== false || key.startsWith(`${POLICY_GROUP}/`));
  const copied = (from: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(from).filter(([key]) => isCopied(key)));
  return {
    labels: {
      ...copied(metadata.labels),
      [LABELS.rootPolicy]: replicaName(metadata.namespace ?? '', metadata.name),
    },
    annotations: { ...copied(metadata.annotations), [ANNOTATIONS.argoCompareOptions]: 'IgnoreExtraneous' },
  };
}

/** The labels that a replica has beside those of its copy, which clusters share. */
export function clusterLabels(cluster: string): Record<string, string> {
  return { [LABELS.clusterName]: cluster, [LABELS.clusterNamespace]: cluster };
}

export function annotated(definition: Definition, key: string, value: string): Definition {
  const metadata = isRecord(definition.metadata) ? definition.metadata : {};
  const annotations = isRecord(metadata.annotations) ? metadata.annotations : {};
  return { ...definition, metadata: { ...metadata, annotations: { ...annotations, [key]: value } } };
}
