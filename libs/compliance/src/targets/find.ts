import { isKind, KINDS, type ConfigurationPolicy, type Resource } from '#api';
import { field } from '../comparison/fields.js';
import { Place } from '../comparison/place.js';
import { text } from '../entries.js';
import type { Entry } from '../entry.js';
import { notification, PolicyFault, TEMPLATE_ERROR, violation, type Outcome } from '../findings.js';
import type { ClusterReader } from '../port.js';
import type { Renderer } from '../rendering.js';
import { findNamespaces } from './namespaces.js';
import { readSelection } from './selection.js';
import { noNamespace, pathSegment, targetFor, type Scope, type Slot, type Target } from './target.js';

/** An entry's targets, or the outcome of an entry that has none. */
export type Targets = { scope: Scope; targets: Target[] } | { outcome: Outcome };

const MISSING_NAMESPACE = 'K8s missing namespace';

/** Everything that an entry applies to. All are rendered before any is acted on. */
export async function findTargets(
  policy: ConfigurationPolicy,
  entry: Entry,
  reader: ClusterReader,
  renderer: Renderer,
): Promise<Targets> {
  const [apiVersion, kind] = [text(entry.definition, 'apiVersion'), text(entry.definition, 'kind')];
  if (!apiVersion || !kind) {
    throw new PolicyFault(
      'K8s decode object definition error',
      `The kind and apiVersion fields are required on the object template at index ${entry.index} in policy ${policy.metadata.name}`,
    );
  }
  refuseMisplacedBody(entry);
  const resource = await reader.resolve(apiVersion, kind);
  if (!resource) {
    if (await skipsUnservedKind(entry, renderer)) return { outcome: allSkipped(kind) };
    throw new PolicyFault(
      'K8s error',
      `couldn't find mapping resource with kind ${kind} in API version ${apiVersion}, please check if you have CRD deployed`,
    );
  }

  const place = new Place(needsSchema(entry, resource) ? await reader.schemaOf(resource) : undefined);
  const scope = { entry, resource, place, reader, renderer, selection: await readSelection(entry, reader) };
  const namespaces = resource.namespaced ? await namespacesToVisit(policy, scope) : [undefined];
  if (namespaces.length === 0 && !scope.selection?.namespaces) {
    return { outcome: violation(MISSING_NAMESPACE, missingNamespace(entry, resource)) };
  }
  const slots: Slot[][] = [];
  for (const namespace of namespaces) slots.push(await slotsIn(scope, namespace));
  return renderSlots(scope, slots.flat());
}

/** The core group's schemas are over a megabyte, and its commonest kinds hold nothing but text. */
function needsSchema({ type, name }: Entry, resource: Resource): boolean {
  if (type === 'mustnothave' && name.literal) return false;
  return ![KINDS.ConfigMap, KINDS.Secret, KINDS.Namespace].some((plain) => isKind(resource, plain));
}

/** Only labels and annotations count under `metadata`, so a body indented too far would ask for nothing. */
function refuseMisplacedBody({ definition, index }: Entry): void {
  const key = ['spec', 'data', 'stringData'].find(
    (body) => field(definition.metadata, body) && !(body in definition),
  );
  if (!key) return;
  throw new PolicyFault(
    TEMPLATE_ERROR,
    `metadata.${key} of the object template at index ${index} is indented too far: ${key} belongs beside metadata`,
  );
}

async function renderSlots(scope: Scope, slots: Slot[]): Promise<Targets> {
  const targets: Target[] = [];
  for (const slot of slots) {
    const target = await targetFor(scope, slot);
    if (target) targets.push(target);
  }
  if (targets.length > 0) return { scope, targets };
  return { outcome: slots.length > 0 ? allSkipped(scope.resource.kind) : nothingSelected(scope) };
}

export function nothingSelected({ resource, selection }: Scope): Outcome {
  const selector = selection?.field ?? 'objectSelector';
  return notification('', `No objects of kind ${resource.kind} were matched from the policy ${selector}`);
}

function allSkipped(kind: string): Outcome {
  return notification('', `All objects of kind ${kind} were skipped by the \`skipObject\` template function`);
}

function missingNamespace(entry: Entry, resource: Resource): string {
  return `${noNamespace(entry, resource)} from the policy namespaceSelector nor the object metadata`;
}

/** `skipObject` lets one policy serve clusters that have a CRD and clusters that lack it. */
async function skipsUnservedKind(entry: Entry, renderer: Renderer): Promise<boolean> {
  const context = { ObjectName: entry.name.literal, ObjectNamespace: entry.namespace.literal, Object: {} };
  try {
    return (await renderer.renderEntry(entry, context)).skipped;
  } catch (error) {
    if (error instanceof PolicyFault) return false;
    throw error;
  }
}

/** Undefined stands for the one namespace that the template will name. */
async function namespacesToVisit(policy: ConfigurationPolicy, scope: Scope): Promise<(string | undefined)[]> {
  const { entry, resource, selection, reader } = scope;
  const literal = entry.namespace.templated ? undefined : pathSegment(entry.definition, 'namespace', entry);
  const given = literal ? [literal] : await findNamespaces(policy.spec.namespaceSelector, reader);
  const allowed = selection?.namespaces;
  if (allowed) return given?.filter((namespace) => allowed.includes(namespace)) ?? allowed;
  if (given) return given;
  if (!entry.namespace.templated) throw new PolicyFault(MISSING_NAMESPACE, missingNamespace(entry, resource));
  return [selection ? await renderNamespace(scope) : undefined];
}

/** A selector needs its namespace before the rest of the definition, which may use `.Object`, can render. */
async function renderNamespace({ entry, resource, renderer }: Scope): Promise<string> {
  const definition = { metadata: { namespace: field(entry.definition.metadata, 'namespace') } };
  const { value } = await renderer.renderEntry({ ...entry, definition }, {});
  const namespace = pathSegment(value, 'namespace', entry);
  if (!namespace)
    throw new PolicyFault(TEMPLATE_ERROR, `${noNamespace(entry, resource)} after template resolution`);
  return namespace;
}

async function slotsIn({ entry, resource, selection, reader }: Scope, namespace?: string): Promise<Slot[]> {
  if (!selection) {
    const name = entry.name.templated ? undefined : pathSegment(entry.definition, 'name', entry);
    const addressable = name && (namespace || !resource.namespaced);
    return [{ name, namespace, live: addressable ? await reader.get(resource, name, namespace) : undefined }];
  }
  const slots: Slot[] = [];
  for (const live of await reader.list(resource, namespace)) {
    if (await selection.picks(live)) slots.push({ name: live.metadata.name, namespace, live });
  }
  return slots;
}
