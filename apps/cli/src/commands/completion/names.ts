// The names that a placeholder stands for, read from the hub with the user's own rights.
import { homedir } from 'node:os';
import { KINDS, rolloutOwner, type PolicyRollout, type Resource } from '#api';
import { contextNames } from '#kube';
import { revisionsOf, shortRevision } from '#steering';
import { connected, type Connection } from '../../connection.js';
import { formatName, parseName } from '../../names.js';
import { readRollout } from '../../steering/rollouts.js';
import type { Question } from './question.js';

type Source = (connection: Connection, operands: string[]) => Promise<string[]>;

const named =
  (resource: Resource, prefix = ''): Source =>
  async ({ client, namespace }) => {
    const scope = resource.namespaced ? { namespace } : {};
    const objects = await client.list(resource, { ...scope, metadataOnly: true });
    return objects.map(({ metadata }) => prefix + metadata.name);
  };

const rollouts: Source = async (connection) =>
  (await named(KINDS.PolicyRollout)(connection, [])).flatMap((name) => {
    const owner = rolloutOwner(name);
    return owner ? formatName(owner) : [];
  });

/** For those who may not list namespaces. */
const namespacesWithRollouts: Source = async ({ client }) =>
  (await client.list(KINDS.PolicyRollout, { metadataOnly: true })).map(
    ({ metadata }) => metadata.namespace ?? '',
  );

const ofFirstName =
  (namesIn: (rollout: PolicyRollout) => string[]): Source =>
  async (connection, [name]) =>
    name ? namesIn(await readRollout(connection, parseName(name))) : [];

const groups = ofFirstName(
  ({ status }) => status?.waves.flatMap(({ name, group = name }) => [group, name]) ?? [],
);
const revisions = ofFirstName((rollout) =>
  revisionsOf(rollout).map(({ revision }) => shortRevision(revision)),
);
const fixed =
  (...words: string[]): Source =>
  () =>
    Promise.resolve(words);

const clusters = named(KINDS.ManagedCluster);
const subjects = [rollouts, named(KINDS.PolicySet, 'policyset/')];
const compared = [revisions, fixed('previous', 'current')];

const SOURCES = new Map<string, Source[]>([
  ['name', subjects],
  ['names', subjects],
  ['names-then-group', [...subjects, groups]],
  ['what', [...subjects, named(KINDS.ManagedCluster, 'cluster/')]],
  ['wave', [groups]],
  ['revision', [revisions, fixed('previous')]],
  ['from', compared],
  ['to', compared],
  ['cluster', [clusters]],
  ['clusters', [clusters]],
  ['part', [clusters, fixed('hub')]],
  ['set', [named(KINDS.ManagedClusterSet)]],
  ['freeze', [named(KINDS.ChangeFreeze)]],
  ['namespace', [named(KINDS.Namespace), namespacesWithRollouts]],
]);

/** A source that the user may not read gives nothing, and the others still count. */
export async function namesFor({ placeholder = '', flags, operands }: Question): Promise<string[]> {
  // The shell has not expanded the line yet.
  const kubeconfig = flags.kubeconfig?.replace(/^~(?=\/)/, homedir());
  if (placeholder === 'context') return contextNames({ kubeconfig });
  const sources = SOURCES.get(placeholder);
  if (!sources) return [];
  return connected({ kubeconfig, context: flags.context, namespace: flags.namespace }, async (connection) => {
    const results = await Promise.allSettled(sources.map((source) => source(connection, operands)));
    const names = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
    return [...new Set(names)].filter((name) => !operands.includes(name));
  });
}
