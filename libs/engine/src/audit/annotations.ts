import { printable, ROLLOUT_MARK_ANNOTATION, type Audit, type KubeObject, type RolloutRecord } from '#api';

/** Copies of the whole object, which may hold secrets, and what the hub itself writes. */
const LEFT_OUT = new Set([
  'kubectl.kubernetes.io/last-applied-configuration',
  'kapp.k14s.io/original',
  'objectset.rio.cattle.io/applied',
  ROLLOUT_MARK_ANNOTATION,
]);
const VALUE_LENGTH = 512;
const ROOT_BYTES = 4096;
const MEMBERS_BYTES = 64 * 1024;

export type RootReader = (kind: 'Policy' | 'PolicySet', name: string) => KubeObject | undefined;

/** A root that was edited since the record saw it gives none: it would name another commit. */
export function annotationsOf(
  { owners }: RolloutRecord,
  read: RootReader,
): Pick<Audit, 'annotations' | 'members'> {
  const memberBytes = Math.min(ROOT_BYTES, MEMBERS_BYTES / owners.length);
  const [subject, ...members] = owners.map(({ kind, name, uid, generation }, index) => {
    const metadata = read(kind, name)?.metadata;
    const isSame = metadata?.uid === uid && metadata.generation === generation;
    const annotations = isSame ? bounded(metadata.annotations, index > 0 ? memberBytes : ROOT_BYTES) : {};
    return Object.keys(annotations).length > 0 ? { name, annotations } : undefined;
  });
  const annotated = members.filter((member) => member !== undefined);
  return { annotations: subject?.annotations, members: annotated.length > 0 ? annotated : undefined };
}

/** The shortest come first, so that a long description does not crowd out a commit. */
function bounded(annotations: Record<string, string> = {}, bytes: number): Record<string, string> {
  const size = (entry: string[]): number => Buffer.byteLength(JSON.stringify(entry));
  let left = bytes;
  return Object.fromEntries(
    Object.entries(annotations)
      .filter(([key]) => !LEFT_OUT.has(key))
      .map(([key, value]): [string, string] => [key, printable(value, VALUE_LENGTH)])
      .sort((a, b) => size(a) - size(b))
      .filter((entry) => (left -= size(entry)) >= 0),
  );
}
