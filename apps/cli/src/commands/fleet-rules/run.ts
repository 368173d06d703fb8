import { digest, KINDS, matchesSelector, printable } from '#api';
import type { ChangeFreeze, LabelSelector, PolicyException, PolicySet, Resource } from '#api';
import type { KubeClient, ObjectRef } from '#kube';
import { listOf } from '#planner/words';
import { ruleView, type RuleObject } from '#steering';
import { connected, type Connection } from '../../connection.js';
import { CliError } from '../../errors.js';
import { ifAllowed } from '../../live-objects.js';
import { parseName } from '../../names.js';
import { print, warn } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { parseClusterSelector, parseTime } from './flags.js';

export interface FreezeOptions extends SteeringOptions {
  clusterSelector?: string;
  from?: string;
  until?: string;
  reason?: string;
}

export interface ExceptOptions extends SteeringOptions {
  cluster?: string[];
  clusterSelector?: string;
  action: 'Hold' | 'Inform';
  until: string;
  reason: string;
  name?: string;
}

export function freeze(name: string, options: FreezeOptions): Promise<void> {
  const { from, until, clusterSelector, reason } = options;
  const now = new Date();
  const given = {
    ...(from !== undefined && { from: parseTime('--from', from, now.getTime()) }),
    ...(until !== undefined && { until: parseTime('--until', until, now.getTime()) }),
    ...(clusterSelector !== undefined && { clusterSelector: parseClusterSelector(clusterSelector) }),
    ...(reason !== undefined && { reason }),
  };
  return connected(options, async ({ client }) => {
    // The times of one that has ended would leave everything open.
    const stored = await put<ChangeFreeze>(client, KINDS.ChangeFreeze, { name }, (old) => ({
      ...old?.spec,
      ...(old && ruleView(old, now).state === 'Ended' && { from: undefined, until: undefined }),
      ...given,
    }));
    const { spec } = stored;
    const clusters = await describeSelected(client, spec.clusterSelector);
    const span = `${spec.from ? `from ${spec.from} ` : ''}until ${spec.until ?? `"tranche unfreeze ${name}"`}`;
    await print(options, ruleView(stored, now), () =>
      printable(`ChangeFreeze ${name} holds ${clusters} ${span}. Rollbacks still go through.`),
    );
  });
}

export function unfreeze(name: string, options: FreezeOptions): Promise<void> {
  return connected(options, async ({ client }) => {
    const all = (await client.list<ChangeFreeze>(KINDS.ChangeFreeze)).map((each) =>
      ruleView(each, new Date()),
    );
    const others = all
      .filter((each) => each.name !== name && each.state === 'InForce')
      .map((each) => each.name);
    const rest = others.length > 0 ? ` Still in force: ${listOf(others, 10)}.` : '';
    const existed = all.some((each) => each.name === name);
    if (!existed && rest) throw new CliError(`There is no ChangeFreeze ${name}.${rest}`);
    if (existed) await client.delete(KINDS.ChangeFreeze, { name });
    const message = existed
      ? `ChangeFreeze ${name} is deleted.${rest}`
      : `There is no ChangeFreeze ${name}, and no other is in force.`;
    await print(options, { name, deleted: existed, inForce: others }, () => printable(message));
  });
}

export function except(names: string[], options: ExceptOptions): Promise<void> {
  const { cluster: clusters, action, reason } = options;
  const until = parseTime('--until', options.until, Date.now());
  const clusterSelector =
    options.clusterSelector === undefined ? undefined : parseClusterSelector(options.clusterSelector);
  if (!clusters && !clusterSelector) throw new CliError('Say which clusters, with --cluster or -l.');
  return connected(options, async (connection) => {
    const { client, namespace } = connection;
    const policies = [
      ...new Set((await Promise.all(names.map((name) => policiesNamed(connection, name)))).flat()),
    ].sort();
    for (const name of clusters ?? []) await requireThat(client, KINDS.ManagedCluster, { name });
    // The same command again finds its exception, and so extends it.
    const name =
      options.name ?? `except-${digest([policies, clusters?.toSorted(), clusterSelector]).slice(0, 8)}`;
    const spec = { policies, clusters, clusterSelector, action, until, reason };
    const stored = await put<PolicyException>(client, KINDS.PolicyException, { namespace, name }, () => spec);
    const where = clusters ? listOf(clusters) : await describeSelected(client, clusterSelector);
    const s = policies.length === 1 ? 's' : '';
    const effect = action === 'Hold' ? `stay${s} at the revision that is there` : `only inform${s}`;
    await print(options, ruleView(stored, new Date()), () =>
      printable(
        `PolicyException ${name}: until ${until}, ${listOf(policies)} ${effect} on ${where}.\n` +
          `To end it sooner: kubectl delete policyexception ${name} -n ${namespace}`,
      ),
    );
  });
}

async function put<T extends RuleObject>(
  client: KubeClient,
  resource: Resource,
  ref: ObjectRef,
  specFrom: (old: T | undefined) => T['spec'],
): Promise<T> {
  const old = await ifAllowed(client.get<T>(resource, ref));
  const { apiVersion, kind } = resource;
  const rule = { apiVersion, kind, metadata: ref, ...old, spec: specFrom(old) } as T;
  return old ? client.update(resource, rule) : client.create(resource, rule);
}

async function policiesNamed({ client, namespace }: Connection, argument: string): Promise<string[]> {
  const { kind, name } = parseName(argument);
  await requireThat(client, KINDS[kind], { namespace, name });
  if (kind === 'Policy') return [name];
  return (await client.get<PolicySet>(KINDS.PolicySet, { namespace, name }))?.spec.policies ?? [];
}

/** A misspelt name would except nothing, and look as if it did. */
async function requireThat(client: KubeClient, resource: Resource, ref: ObjectRef): Promise<void> {
  const exists = await ifAllowed(client.get(resource, ref, { metadataOnly: true }).then(Boolean));
  if (exists === false)
    throw new CliError(
      `There is no ${resource.kind} ${ref.name}${ref.namespace ? ` in namespace ${ref.namespace}` : ''}.`,
    );
}

async function describeSelected(client: KubeClient, selector: LabelSelector | undefined): Promise<string> {
  if (selector === undefined) return 'every cluster';
  const all = await ifAllowed(client.list(KINDS.ManagedCluster, { metadataOnly: true }));
  const names = all?.flatMap(({ metadata }) =>
    matchesSelector(selector, metadata.labels) ? metadata.name : [],
  );
  if (names?.length === 0) warn('no cluster has those labels at present');
  return `the clusters with its labels${names?.length ? ` (now ${listOf(names)})` : ''}`;
}
