import { KINDS } from '#api';
import { parseYaml } from '#templates/yaml';
import { inspect, OfflineCluster } from '../src/index.js';

export const NOW = new Date('2026-03-01T10:00:00.123Z');
export const options = { now: () => NOW };

export function policy(spec, rest = {}) {
  const { apiVersion, kind } = KINDS.ConfigurationPolicy;
  return { apiVersion, kind, metadata: { name: 'p' }, spec, ...rest };
}

export function entry(objectDefinition, fields = {}) {
  return { complianceType: 'musthave', objectDefinition, ...fields };
}

/** A core object in `default`, unless `body`, a YAML flow map, says otherwise. Without a name, a pattern. */
export function core(kind, name, body = '{}') {
  const { metadata, ...rest } = parseYaml(body);
  const place = kind === 'Namespace' ? {} : { namespace: 'default' };
  return { apiVersion: 'v1', kind, metadata: { ...(name && { name }), ...place, ...metadata }, ...rest };
}

export function withoutNamespace(object) {
  const { namespace, ...metadata } = object.metadata;
  return { ...object, metadata };
}

/** Objects as a server would hold them: each has a UID. */
export function clusterOf(objects) {
  const stored = objects.map((object) => ({
    ...object,
    metadata: { uid: `uid-${object.metadata.name}`, ...object.metadata },
  }));
  return new OfflineCluster(stored);
}

/** Evaluates a policy, or a list of entries, as inform. */
export async function check(subject, objects = [], moreOptions = {}) {
  const whole = Array.isArray(subject) ? policy({ 'object-templates': subject }) : subject;
  const result = await inspect(whole, clusterOf(objects), { ...options, ...moreOptions });
  if (result.outcome === 'interrupted') throw result.error;
  return { ...result, message: result.messages.at(-1), rows: result.status.relatedObjects };
}
