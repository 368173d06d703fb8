import { CATALOG, type CustomKind } from '../crds/catalog.js';
import { toOpenApi, type OpenApiSchema } from '../crds/openapi.js';
import { stringifyJson } from '../exact-json.js';
import { isRecord } from '../json.js';
import { LIMITS } from '../limits.js';
import { nearMiss } from '../near-miss.js';
import { nestingProblem } from '../nesting.js';
import { CUSTOM_KINDS, groupOf, isKind } from '../resources.js';
import { issue, quoted, suggesting, type ValidationIssue } from './issue.js';
import { applyDefaults } from './stored.js';
import { valueIssues } from './values.js';

const CUSTOM_KIND_NAMES = Object.keys(CUSTOM_KINDS) as CustomKind[];
const OBJECT_NAME = /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/;
const schemas = new Map<CustomKind, OpenApiSchema>();

/**
 * What `kubectl apply` would refuse in an object of one of Tranche's kinds, and values that a server stores
 * but that cannot work. Objects of other kinds, a Policy's templates among them, are not looked into.
 */
export function validate(object: unknown): ValidationIssue[] {
  if (!isRecord(object)) return [issue('type', [], 'must be a map with apiVersion and kind')];
  const kind = customKindOf(object);
  if (!kind) return mistypedKind(object);

  const { apiVersion } = CUSTOM_KINDS[kind];
  if (object.apiVersion !== apiVersion) {
    const message = `${kind} is not served as ${quoted(String(object.apiVersion))}; use ${apiVersion}`;
    return [{ ...issue('value', ['apiVersion'], message), suggestion: apiVersion }];
  }
  const tooDeep = nestingProblem(object);
  if (tooDeep) return [issue('value', [], tooDeep)];
  const bytes = kind === 'Policy' ? Buffer.byteLength(stringifyJson(object.spec ?? {})) : 0;
  if (bytes > LIMITS.policyBytes) {
    return [
      issue(
        'value',
        ['spec'],
        `is ${bytes} bytes, over the limit of ${LIMITS.policyBytes}; split the policy`,
      ),
    ];
  }
  // A server ignores the status in a file. Offline commands read it, so it must at least have the right types.
  const issues = valueIssues(withDefaults(object), schemaOf(kind), []).filter(
    ({ path, code }) => path[0] !== 'status' || code === 'type',
  );
  return [...nameIssues(object), ...issues];
}

function nameIssues({ metadata }: Record<string, unknown>): ValidationIssue[] {
  const { name, generateName } = isRecord(metadata) ? metadata : {};
  if (name === '' && !generateName) return [issue('required', ['metadata', 'name'], 'is required')];
  if (typeof name !== 'string' || name === '' || OBJECT_NAME.test(name)) return [];
  const rule = 'use up to 253 lower-case letters, digits, "-" and ".", with a letter or digit at each end';
  return [issue('value', ['metadata', 'name'], `${quoted(name)} cannot be a name; ${rule}`)];
}

/** An object as an API server would store it: null fields dropped, defaults filled in. Other kinds pass as they are. */
export function withDefaults<T extends Record<string, unknown>>(object: T): T {
  const kind = customKindOf(object);
  if (!kind) return object;
  // The default of a status is what a server shows on reading, and no part of what is applied.
  const { status, ...applied } = applyDefaults(object, schemaOf(kind)) as T;
  return (object.status ? { ...applied, status } : applied) as T;
}

function customKindOf(object: Record<string, unknown>): CustomKind | undefined {
  return CUSTOM_KIND_NAMES.find((kind) => isKind(object, CUSTOM_KINDS[kind]));
}

function schemaOf(kind: CustomKind): OpenApiSchema {
  const schema = schemas.get(kind) ?? toOpenApi(CATALOG[kind].schema);
  schemas.set(kind, schema);
  return schema;
}

/** Other projects share these groups and kind names, so only a near miss counts as a mistake. */
function mistypedKind({ apiVersion, kind }: Record<string, unknown>): ValidationIssue[] {
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') return [];
  const group = groupOf(apiVersion);
  const siblings = CUSTOM_KIND_NAMES.filter((name) => groupOf(CUSTOM_KINDS[name].apiVersion) === group);
  // A word before a kind's name, as in IamPolicy, makes another kind.
  const meant = nearMiss(kind, siblings);
  if (meant && !new RegExp(`^[A-Z][a-z]+${meant}$`).test(kind)) {
    return [
      suggesting(issue('value', ['kind'], `${quoted(kind)} is not a kind of ${group}`), kind, siblings),
    ];
  }
  const named = CUSTOM_KIND_NAMES.find((name) => name === kind);
  const right = named && CUSTOM_KINDS[named].apiVersion;
  if (right && (siblings.length > 0 || nearMiss(group, [groupOf(right)]))) {
    return [
      suggesting(issue('value', ['apiVersion'], `${quoted(apiVersion)} has no ${kind}`), apiVersion, [right]),
    ];
  }
  return [];
}
