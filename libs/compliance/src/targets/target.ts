import { isRecord, type KubeObject, type Resource } from '#api';
import { hasOtherMetadata, matchesSearch, type Wanted } from '../comparison/objects.js';
import type { Place } from '../comparison/place.js';
import { field, type Fields } from '../comparison/fields.js';
import { text } from '../entries.js';
import type { Entry } from '../entry.js';
import { PolicyFault, TEMPLATE_ERROR, type Subject } from '../findings.js';
import { withOcmSpelling } from '../ocm-spelling.js';
import type { ClusterReader } from '../port.js';
import type { ObjectContext, Renderer } from '../rendering.js';
import type { Secrecy } from '../secrecy.js';
import type { Selection } from './selection.js';

/** What all the targets of one entry share. */
export interface Scope {
  entry: Entry;
  resource: Resource;
  place: Place;
  selection?: Selection;
  reader: ClusterReader;
  renderer: Renderer;
}

/** What is known of an object before its definition is rendered. */
export interface Slot {
  namespace?: string;
  name?: string;
  live?: KubeObject;
}

/** One object, or with no name one search, and what is wanted of it. */
export interface Target extends Wanted, Subject {
  entry: Entry;
  live?: KubeObject;
  secrecy: Secrecy;
  /** `live` was created from this very definition, and came out different. */
  isOwnMake?: boolean;
}

/** Renders the entry for one slot. Undefined if the template skips the object. */
export async function targetFor(scope: Scope, slot: Slot): Promise<Target | undefined> {
  const { entry, resource, reader, renderer } = scope;
  const { value, skipped, sensitive } = await renderer.renderEntry(entry, contextOf(resource, slot));
  if (skipped) return undefined;
  // Once a secret may be in an object, a plain entry for the same one must not show it either.
  renderer.handledSecrets ||= sensitive;

  const rendered = isRecord(value) ? value : {};
  const { name, namespace } = identify(scope, slot, rendered);
  const metadata = { ...(isRecord(rendered.metadata) ? rendered.metadata : {}), name, namespace };
  const alreadyRead = name === slot.name && namespace === slot.namespace;
  const live = alreadyRead || !name ? slot.live : await reader.get(resource, name, namespace);
  const { apiVersion, kind } = resource;
  if (sensitive && name && entry.type !== 'mustnothave')
    await renderer.noteSecretIn({ apiVersion, kind, metadata: { name, namespace } });
  const definition = { ...rendered, apiVersion, kind, metadata };
  return {
    entry,
    resource,
    name,
    namespace,
    definition:
      sensitive && live ? withOcmSpelling(definition, live, await renderer.multilineSecrets()) : definition,
    exact: entry.type === 'mustonlyhave',
    exactMetadata: entry.exactMetadata,
    place: scope.place,
    live,
    secrecy: renderer.secrecyOf(resource, live),
  };
}

/** The target as it is now, after its object turned out to have changed. Undefined if it is one no longer. */
export async function reread(scope: Scope, target: Target): Promise<Target | undefined> {
  const { name = '', namespace } = target;
  const live = await scope.reader.get(scope.resource, name, namespace, { fresh: true });
  if (scope.selection && !(live && (await scope.selection.picks(live)))) return undefined;
  // Only a template that could see `.Object` can render differently.
  if (!scope.selection && !scope.entry.name.literal) return withLive(scope, target, live);
  return targetFor(scope, { name, namespace, live });
}

/** The target with another reading of its object, or with one that its search has found. */
export function withLive({ renderer }: Scope, target: Target, live: KubeObject | undefined): Target {
  return { ...target, live, secrecy: renderer.secrecyOf(target.resource, live) };
}

/** With a selector and no name, not even a templated one, mustnothave needs the definition to match too. */
export function concerns({ selection, entry }: Scope, target: Target): boolean {
  if (!selection || entry.name.templated || entry.type !== 'mustnothave') return true;
  return target.live !== undefined && finds(target, target.live);
}

/** Whether a definition with no name describes the object. All that mustnothave states narrows what it deletes. */
export function finds(target: Target, live: KubeObject): boolean {
  return (
    matchesSearch(target, live) && (target.entry.type !== 'mustnothave' || hasOtherMetadata(target, live))
  );
}

function contextOf({ namespaced }: Resource, { name, namespace, live }: Slot): ObjectContext {
  const context: ObjectContext = { ObjectName: name, ObjectNamespace: namespace };
  if (!name || (namespaced && !namespace)) return context;
  if (!live) return { ...context, Object: {} };
  const { managedFields, ...metadata } = live.metadata;
  return { ...context, Object: { ...live, metadata } };
}

function identify({ entry, resource, selection }: Scope, slot: Slot, rendered: Fields): Slot {
  const name = pathSegment(rendered, 'name', entry) ?? slot.name;
  if (selection && name !== slot.name) {
    throw new PolicyFault(
      TEMPLATE_ERROR,
      "The object definition's name must match the result from the object selector after template resolution",
    );
  }
  if (!resource.namespaced) return { name };

  const namespace = pathSegment(rendered, 'namespace', entry) ?? slot.namespace;
  if (!namespace)
    throw new PolicyFault(TEMPLATE_ERROR, `${noNamespace(entry, resource)} after template resolution`);
  if (slot.namespace && namespace !== slot.namespace) {
    throw new PolicyFault(
      TEMPLATE_ERROR,
      "The object definition's namespace must match the result from the namespace selector after template resolution",
    );
  }
  return { name, namespace };
}

export function noNamespace({ name }: Entry, { kind }: Resource): string {
  return `namespaced object${name.literal ? ` ${name.literal}` : ''} of kind ${kind} has no namespace specified`;
}

/** What can name no object. `<no value>` is what a template prints for a missing key. */
const NOT_A_NAME = /^\.\.?$|[/%]|<no value>/;

/** A definition's name or namespace. One of another type must not pass for none, which would mean "any". */
export function pathSegment(
  definition: unknown,
  key: 'name' | 'namespace',
  { index }: Entry,
): string | undefined {
  const metadata = field(definition, 'metadata');
  const value = text(metadata, key);
  const wellTyped = isRecord(metadata ?? {}) && typeof (field(metadata, key) ?? '') === 'string';
  if (wellTyped && !NOT_A_NAME.test(value ?? '')) return value;
  throw new PolicyFault(
    TEMPLATE_ERROR,
    `metadata.${key} of the object template at index ${index} must be a string with no /, % or <no value> in it`,
  );
}
