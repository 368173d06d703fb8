import { ANNOTATIONS, extended, KINDS, sameJson } from '#api';
import type { ObjectDiff, Policy, PolicySpec, PolicyStatus, TemplateDetails } from '#api';
import { RECEIPT_ANNOTATION, SEAL_ANNOTATION } from '#protocol';
import { contentOf, type Content } from './contents.js';

/** The annotations that differ from cluster to cluster. The rest are shared as a content, the `notes`. */
const OWN = new Set<string>([
  ANNOTATIONS.revision,
  ANNOTATIONS.lastReplicated,
  ANNOTATIONS.waiting,
  RECEIPT_ANNOTATION,
  SEAL_ANNOTATION,
]);
/** More than the hub keeps of any message. */
const SUMMARY_MESSAGE = 1000;
const SUMMARY_ANNOTATIONS = 32 * 1024;
const SUMMARY_LEFTOVERS = 1000;

export interface ReplicaRow {
  cluster: string;
  /** The replica's name. */
  policy: string;
  version: number;
  uid: string;
  created: string;
  generation: number;
  /** Hashes of contents. */
  spec: string;
  notes: string;
  /** JSON: its labels, and its own annotations. */
  metadata: string;
  /** JSON: its report, whole or as a summary. */
  status: string | null;
}

/** One replica after another has the same, which are then hashed once. */
let lastNotes: object = {};

export function encodeReplica({ metadata, spec }: Policy): {
  spec: Content;
  notes: Content;
  metadata: string;
} {
  const [annotations, notes]: [Record<string, string>, [string, string][]] = [{}, []];
  for (const [key, value] of Object.entries(metadata.annotations ?? {})) {
    if (OWN.has(key)) annotations[key] = value;
    else notes.push([key, value]);
  }
  const shared = Object.fromEntries(notes);
  if (!sameJson(shared, lastNotes)) lastNotes = shared;
  return {
    spec: contentOf(spec),
    notes: contentOf(lastNotes),
    metadata: JSON.stringify({ labels: metadata.labels, annotations }),
  };
}

/** A row as an API server would show the same replica. */
export function decodeReplica(row: ReplicaRow, contents: ReadonlyMap<string, object>): Policy {
  const { labels, annotations } = JSON.parse(row.metadata) as Policy['metadata'];
  return {
    apiVersion: KINDS.Policy.apiVersion,
    kind: KINDS.Policy.kind,
    metadata: {
      name: row.policy,
      namespace: row.cluster,
      uid: row.uid,
      resourceVersion: String(row.version),
      generation: row.generation,
      creationTimestamp: row.created,
      labels,
      annotations: extended(contents.get(row.notes) ?? {}, annotations ?? {}),
    },
    spec: contents.get(row.spec) as PolicySpec,
    ...(row.status !== null && { status: JSON.parse(row.status) as PolicyStatus }),
  };
}

/**
 * As much of a report as a rollout goes by: the template at fault, the latest one, and how many leftovers there are.
 * Its size is bounded, so that no agent can make a page of summaries too large for a hub to read.
 */
export function summaryOf(status: PolicyStatus): PolicyStatus {
  const { preview, lastReleased, details = [], leftovers, annotations, healthMessage, ...rest } = status;
  const cut = (text: string | undefined): string | undefined => text?.slice(0, SUMMARY_MESSAGE);
  const timeOf = ({ history }: TemplateDetails): number => Date.parse(history?.[0]?.lastTimestamp ?? '') || 0;
  const telling = new Set([
    details.find(({ compliant }) => compliant === 'NonCompliant'),
    details.find(({ compliant }) => compliant !== 'Compliant'),
    details.toSorted((a, b) => timeOf(b) - timeOf(a))[0],
  ]);
  return extended(rest, {
    healthMessage: cut(healthMessage),
    annotations: JSON.stringify(annotations ?? {}).length <= SUMMARY_ANNOTATIONS ? annotations : undefined,
    details: details
      .filter((detail) => telling.has(detail))
      .map(({ templateMeta, compliant, history }) => ({
        templateMeta: { name: cut(templateMeta?.name) },
        compliant,
        history: history?.slice(0, 1).map(({ lastTimestamp, message }) => ({
          lastTimestamp: cut(lastTimestamp),
          message: compliant === 'Compliant' ? undefined : cut(message),
        })),
      })),
    leftovers: leftovers?.slice(0, SUMMARY_LEFTOVERS).map(() => ({ object: {}, reason: '' }) as ObjectDiff),
  });
}
