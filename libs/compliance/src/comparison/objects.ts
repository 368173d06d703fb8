import { ANNOTATIONS, canonicalJson, isKind, isRecord, KINDS, sameJson, type KubeObject } from '#api';
import { commandsIn, type Command } from './commands.js';
import { field, without, type FieldPath, type Fields } from './fields.js';
import type { Place } from './place.js';
import { merge, satisfies, type Rules } from './values.js';

/** A rendered `objectDefinition`, and how strictly to read it. */
export interface Wanted {
  definition: Fields;
  exact: boolean;
  exactMetadata: boolean;
  /** The top of an object of its kind. */
  place: Place;
  /** With `exact`: the order of lists counts. */
  ordered?: boolean;
  /** Whether the live command is the one that this one succeeds, and so is not added to. */
  replaces?: (wanted: Command, live: Command) => boolean;
}

const METADATA_MAPS = ['labels', 'annotations'] as const;
const CLUSTER_ROLE = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  plural: 'clusterroles',
  namespaced: false,
};
const NOT_BODY = ['apiVersion', 'kind', 'metadata', 'status'];

/** One top-level key, or one of the metadata's two maps, that the definition has a say in. */
interface Part {
  key: string;
  wanted: unknown;
  live: unknown;
  exact: boolean;
}

function bodyParts({ definition, exact }: Wanted, live: KubeObject): Part[] {
  const body = isKind(live, KINDS.Secret) ? foldStringData(definition) : definition;
  const spared = filledByController(definition, live);
  const surplus = exact ? Object.keys(live).filter((key) => !spared.includes(key)) : [];
  return [...new Set([...Object.keys(body), ...surplus])]
    .filter((key) => !NOT_BODY.includes(key) && !(key === 'rules' && spared.includes(key)))
    .map((key) => ({ key, wanted: field(body, key), live: field(live, key), exact }));
}

/** The top-level keys that a controller would put back. */
function filledByController({ aggregationRule, rules }: Fields, live: KubeObject): string[] {
  if (isKind(live, KINDS.ServiceAccount)) return ['secrets', 'imagePullSecrets'];
  const statesRules = Array.isArray(rules) && rules.length > 0;
  return isKind(live, CLUSTER_ROLE) && aggregationRule && !statesRules ? ['rules'] : [];
}

function supersededCommands({ definition, replaces }: Wanted, live: KubeObject): FieldPath[] {
  if (!replaces) return [];
  const wanted = new Map(commandsIn(definition).map((command) => [command.slot, command]));
  return commandsIn(live)
    .filter((command) => {
      const ours = wanted.get(command.slot);
      return ours && !sameJson(ours.words, command.words) && replaces(ours, command);
    })
    .map(({ path }) => path);
}

function metadataParts({ definition, exactMetadata }: Wanted, live: KubeObject): Part[] {
  return METADATA_MAPS.flatMap((key) => {
    const wanted = field(definition.metadata, key);
    if (wanted == null) return [];
    const current = live.metadata[key];
    const whole = key === 'annotations' && isRecord(wanted) ? withSystemAnnotations(wanted, live) : wanted;
    return [{ key, wanted: whole, live: current, exact: exactMetadata }];
  });
}

/** Annotations that belong to kubectl, the Deployment controller or OpenShift stay as they are, even under mustonlyhave. */
function withSystemAnnotations(wanted: Fields, live: KubeObject): Fields {
  const kept = Object.entries(live.metadata.annotations ?? {}).filter(
    ([key]) =>
      key === ANNOTATIONS.lastApplied ||
      key === 'deployment.kubernetes.io/revision' ||
      (isKind(live, KINDS.Namespace) && key.startsWith('openshift.io/sa.scc.')),
  );
  return { ...Object.fromEntries(kept), ...omit(wanted, ANNOTATIONS.lastApplied) };
}

/** A server never returns `stringData`: it encodes it into `data`. */
export function foldStringData<T extends object>(secret: T): T {
  const { stringData, ...rest } = secret as Fields;
  if (!isRecord(stringData)) return secret;
  const encoded = Object.entries(stringData).map(([key, value]): [string, unknown] => [
    key,
    typeof value === 'object' ? value : Buffer.from(`${value as string}`).toString('base64'),
  ]);
  return {
    ...rest,
    data: { ...(isRecord(rest.data) ? rest.data : {}), ...Object.fromEntries(encoded) },
  } as T;
}

/** Whether everything but `status` is as wanted. */
export function matches(wanted: Wanted, live: KubeObject, absent: Rules['absent']): boolean {
  const { ordered, place } = wanted;
  const holds = (part: Part): boolean =>
    satisfies(part.wanted, part.live, { exact: part.exact, ordered, absent }, place.field(part.key));
  return (
    [...bodyParts(wanted, live), ...metadataParts(wanted, live)].every(holds) &&
    supersededCommands(wanted, live).length === 0
  );
}

export function hasStatus({ definition }: Wanted): boolean {
  return definition.status != null;
}

export function statusMatches(wanted: Wanted, live: KubeObject, absent: Rules['absent'] = 'zeros'): boolean {
  const rules = { exact: wanted.exact, absent };
  return (
    !hasStatus(wanted) ||
    satisfies(wanted.definition.status, field(live, 'status'), rules, wanted.place.field('status'))
  );
}

/** The match of a definition with no name: local, final, and blind to `metadataComplianceType`. */
export function matchesSearch({ definition, exact, place }: Wanted, live: KubeObject): boolean {
  const wanted = { definition, exact, exactMetadata: exact, place };
  return (
    matches(wanted, live, 'zerosAndMaps') &&
    statusMatches(wanted, live, 'zerosAndMaps') &&
    !hasSurplusSecretKeys(definition, live)
  );
}

/** Whether the object has the metadata that no other comparison reads, such as owners and finalizers. */
export function hasOtherMetadata({ definition, place }: Wanted, live: KubeObject): boolean {
  const { name, namespace, labels, annotations, ...others } = (definition.metadata ?? {}) as Fields;
  const stated = Object.fromEntries(Object.entries(others).filter(([, value]) => value != null));
  return satisfies(stated, live.metadata, { exact: false, absent: 'zerosAndMaps' }, place.field('metadata'));
}

function hasSurplusSecretKeys(definition: Fields, live: KubeObject): boolean {
  const data = field(live, 'data');
  if (!isKind(live, KINDS.Secret) || !isRecord(definition.stringData) || !isRecord(data)) return false;
  const wanted = foldStringData(definition).data;
  return Object.keys(data).some((key) => field(wanted, key) === undefined);
}

/** The live object as it should be. Its `status` is never touched. */
export function mergeObject(wanted: Wanted, live: KubeObject): KubeObject {
  const base = supersededCommands(wanted, live).reduce(without, live);
  const metadata = withParts(base.metadata, metadataParts(wanted, base), wanted.place.field('metadata'));
  return withParts({ ...base, metadata }, bodyParts(wanted, base), wanted.place);
}

function withParts<T extends object>(object: T, parts: Part[], place: Place): T {
  const merged = parts.map(
    ({ key, wanted, live, exact }) => [key, merge(wanted, live, exact, place.field(key))] as const,
  );
  const entries = new Map<string, unknown>([...Object.entries(object), ...merged]);
  return Object.fromEntries([...entries].filter(([, value]) => value !== undefined)) as T;
}

/** For a diff: the object with the status that it should have. */
export function withWantedStatus(wanted: Wanted, object: KubeObject): KubeObject {
  if (statusMatches(wanted, object)) return object;
  const part = { key: 'status', wanted: wanted.definition.status, live: field(object, 'status') };
  return withParts(object, [{ ...part, exact: wanted.exact }], wanted.place);
}

/** Without what changes on any write. */
export function comparable(object: KubeObject): KubeObject {
  const { managedFields, generation, annotations: all, ...metadata } = object.metadata;
  const annotations = omit(all ?? {}, ANNOTATIONS.lastApplied);
  return { ...object, metadata: Object.keys(annotations).length ? { ...metadata, annotations } : metadata };
}

function omit<V>(map: Record<string, V>, unwanted: string): Record<string, V> {
  return Object.fromEntries(Object.entries(map).filter(([key]) => key !== unwanted));
}

/** Whether the dry run's reply shows that an update would achieve nothing. */
export function changesNothing(wanted: Wanted, live: KubeObject, reply: KubeObject): boolean {
  const [before, after] = [comparable(live), comparable(reply)];
  if (sameJson(before, after)) return true;
  // A list item that the server rewrites, say by dropping `key: ""`, never pairs with its own stored copy.
  // Appending one more copy would not help either, and would go on for ever.
  const onlyRepeats =
    canonicalJson(after).length > canonicalJson(before).length && sameJson(asSets(before), asSets(after));
  return onlyRepeats && !wanted.exact && !matches(wanted, reply, 'zeros');
}

function asSets(value: unknown): unknown {
  if (Array.isArray(value)) {
    const items = new Map(value.map(asSets).map((item) => [canonicalJson(item), item]));
    return [...items.keys()].sort().map((key) => items.get(key));
  }
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asSets(item)]));
}
