import { ANNOTATIONS, KINDS, parseJson, stringifyJson } from '#api';
import { decrypt } from '#templates';
import { copySource, createRenderer, staticObjects, throwawayKeys } from '../src/index.js';

export const NOW_MS = Date.parse('2026-03-01T10:00:00Z');
export const KEY = { key: Buffer.alloc(32, 1), seed: Buffer.alloc(32, 2) };

function object({ apiVersion, kind }, name, { metadata, ...body }: Record<string, object> = {}) {
  return { apiVersion, kind, metadata: { name, namespace: 'policies', ...metadata }, ...body };
}

export const configMap = (name, data, metadata = {}) => object(KINDS.ConfigMap, name, { metadata, data });
export const override = (name, spec) => object(KINDS.PolicyOverride, name, { spec });

export function secret(name, values: Record<string, string>) {
  const data = Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')]);
  return object(KINDS.Secret, name, { data: Object.fromEntries(data) });
}

export function cluster(name, labels = {}, status = {}) {
  return object(KINDS.ManagedCluster, name, { metadata: { namespace: undefined, labels }, status });
}

export function template(name, spec) {
  return {
    objectDefinition: object(KINDS.ConfigurationPolicy, name, { metadata: { namespace: undefined }, spec }),
  };
}

export function mustHave(name, ...objects) {
  const entries = objects.map((objectDefinition) => ({ complianceType: 'musthave', objectDefinition }));
  return template(name, { 'object-templates': entries });
}

export function policy(templates, spec = {}, metadata = {}) {
  const root = object(KINDS.Policy, 'web', {
    metadata: { uid: 'root-uid', ...metadata },
    spec: { disabled: false, remediationAction: 'enforce', 'policy-templates': templates, ...spec },
  });
  return parseJson(stringifyJson(root));
}

/** A policy for one ConfigMap with this data. */
export function dataPolicy(data, spec = {}, metadata = {}) {
  return policy([mustHave('web', configMap('web', data))], spec, metadata);
}

/** `hub` holds the overrides and whatever templates look up. */
export function rendererOf(root, hub = [], environment = {}) {
  const overrides = hub.filter(({ kind }) => kind === 'PolicyOverride');
  return createRenderer(copySource(root, overrides), {
    objects: staticObjects(hub),
    setMembers: () => undefined,
    keys: throwawayKeys(KEY),
    now: () => NOW_MS,
    ...environment,
  });
}

export async function copyOf(
  root,
  hub = [],
  { on = cluster('c1'), enforce = false, after = undefined, ...environment } = {},
) {
  const copy = await rendererOf(root, hub, environment).render({ cluster: on, enforce, after });
  const content = await copy.content();
  const definitions = content.spec['policy-templates'].map(({ objectDefinition }) => objectDefinition);
  const objects = definitions[0]?.spec?.['object-templates']?.map((entry) => entry.objectDefinition) ?? [];
  return { ...copy, content, definitions, objects, data: objects[0]?.data };
}

export function decrypted(text, content, key = KEY.key) {
  const iv = Buffer.from(content.annotations[ANNOTATIONS.encryptionIv], 'base64');
  return decrypt(text, { key, iv }).toString();
}
