// Which part of an object is someone's doing, and which the cluster's.
import { digest, groupOf, type KubeObject } from '#api';
import { field, without, type FieldPath, type Fields } from '../comparison/fields.js';

const JOB_LABELS = ['controller-uid', 'job-name'].flatMap((key) => [key, `batch.kubernetes.io/${key}`]);
const CONTROLLERS_ANNOTATION = /^[\w.-]+\.(kubernetes|k8s|openshift)\.io\//;

/** What a policy can write: the body, the labels and the annotations. */
export function contentOf(object: KubeObject): Fields {
  const { apiVersion, kind, status, metadata, ...body } = object as KubeObject & Fields;
  return { ...body, metadata: { labels: metadata.labels, annotations: metadata.annotations } };
}

export function withContent(object: KubeObject, content: unknown): KubeObject {
  const { apiVersion, kind, metadata } = object;
  const { labels, annotations, ...identity } = metadata;
  const { metadata: maps, ...body } = content as { metadata?: object };
  const given = Object.entries(maps ?? {}).filter(([, map]) => map !== undefined);
  return { apiVersion, kind, ...body, metadata: { ...identity, ...Object.fromEntries(given) } };
}

/** What to send to make an object again. */
export function portable(object: KubeObject): KubeObject {
  const { name, namespace, finalizers, ownerReferences } = object.metadata;
  const metadata = { name, namespace, finalizers, ownerReferences };
  return generatedIn(object).reduce(without, withContent({ ...object, metadata }, contentOf(object)));
}

/** Changes when someone edits the object, and not when its controllers take it up. */
export function fingerprintOf(object: KubeObject): string {
  const own = [...generatedIn(object), ...filledIn(object)].reduce(without, object);
  const annotations = Object.entries(own.metadata.annotations ?? {}).filter(
    ([key]) => !CONTROLLERS_ANNOTATION.test(key),
  );
  return digest({
    ...contentOf(own),
    metadata: [own.metadata.labels ?? {}, Object.fromEntries(annotations)],
  });
}

function typeOf({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): string {
  return `${groupOf(apiVersion)}/${kind}`;
}

/** What the server derives from an object's UID, and refuses in another. */
function generatedIn(object: KubeObject): FieldPath[] {
  if (typeOf(object) !== 'batch/Job' || field(field(object, 'spec'), 'manualSelector')) return [];
  const labels = JOB_LABELS.flatMap((key) => [
    ['metadata', 'labels', key],
    ['spec', 'template', 'metadata', 'labels', key],
  ]);
  return [['spec', 'selector'], ...labels];
}

function filledIn(object: KubeObject): FieldPath[] {
  if (typeOf(object) === '/Pod') return [['spec', 'nodeName']];
  if (typeOf(object) === '/ServiceAccount') return [['secrets'], ['imagePullSecrets']];
  if (field(object, 'type') === 'kubernetes.io/service-account-token') return [['data']];
  return field(object, 'aggregationRule') ? [['rules']] : [];
}

/** Deleting one of these, or changing its spec, can destroy what no journal holds. */
export function holdsData(object: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return [
    '/Namespace',
    '/PersistentVolume',
    '/PersistentVolumeClaim',
    'apiextensions.k8s.io/CustomResourceDefinition',
  ].includes(typeOf(object));
}
