import { ANNOTATIONS, KINDS, replicaName } from '#api';
import type { KubeObject, ManagedCluster, Policy } from '#api';
import { clusterLabels } from '#replica';
import { hubObjectsFrom, Targeting } from '#targeting';
import { connected } from '../../connection.js';
import { LocalCopies } from '../../copies.js';
import { CliError, EXIT_FAILED } from '../../errors.js';
import { readFileObjects, withDecisions } from '../../file-objects.js';
import type { FileOptions } from '../../file-options.js';
import { readPlacingObjects } from '../../live-objects.js';
import { parseName, type Subject } from '../../names.js';
import type { ConnectionOptions, NamespaceOptions, OutputOptions } from '../../options.js';
import { print } from '../../output.js';
import { describeCopy, type RenderedCopy } from './text.js';

export interface RenderOptions
  extends Partial<FileOptions>, ConnectionOptions, NamespaceOptions, OutputOptions {
  cluster: string;
}

interface Scene {
  targeting: Targeting;
  copies: LocalCopies;
  cluster: ManagedCluster | undefined;
  /** Where the objects came from, for messages. */
  place: string;
}

export async function run(name: string, options: RenderOptions): Promise<void> {
  const subject = parseName(name);
  const rendered = options.filename
    ? await renderAll(subject, await fromFiles(subject, options.filename, options), options.cluster)
    : await fromHub(subject, options);
  await print(options, { copies: rendered }, () => rendered.map(describeCopy).join('\n---\n'));
  const error = rendered.find((copy) => copy.error)?.error;
  if (error) throw new CliError(error, EXIT_FAILED);
}

async function fromFiles(subject: Subject, paths: string[], options: RenderOptions): Promise<Scene> {
  const objects = await readFileObjects(paths, options);
  const hub = hubObjectsFrom(withDecisions(objects, Date.now()));
  return {
    targeting: new Targeting(hub, options.namespace || namespaceOf(subject, objects)),
    copies: LocalCopies.fromFiles(objects),
    cluster: hub.cluster(options.cluster),
    place: 'in the files',
  };
}

function namespaceOf({ kind, name }: Subject, objects: readonly KubeObject[]): string {
  const named = objects.filter((object) => object.kind === kind && object.metadata.name === name);
  const [namespace = 'default', ...others] = new Set(named.map(({ metadata }) => metadata.namespace));
  if (others.length === 0) return namespace;
  throw new CliError(`${kind} ${name} is in ${[namespace, ...others].join(' and ')}. Choose with -n.`);
}

function fromHub(subject: Subject, options: RenderOptions): Promise<RenderedCopy[]> {
  return connected(options, async ({ client, namespace }) => {
    const [objects, copies, cluster] = await Promise.all([
      readPlacingObjects(client, namespace),
      LocalCopies.fromHub(client, namespace),
      client.get<ManagedCluster>(KINDS.ManagedCluster, { name: options.cluster }),
    ]);
    const targeting = new Targeting(hubObjectsFrom(objects), namespace);
    return renderAll(subject, { targeting, copies, cluster, place: 'on the hub' }, options.cluster);
  });
}

async function renderAll(
  { kind, name }: Subject,
  scene: Scene,
  clusterName: string,
): Promise<RenderedCopy[]> {
  const { targeting, cluster, place } = scene;
  const missing = (what: string): never => {
    throw new CliError(`there is no ${what} in namespace ${targeting.namespace} ${place}`);
  };
  const members =
    kind === 'Policy' ? [name] : (targeting.set(name) ?? missing(`PolicySet ${name}`)).spec.policies;
  const roots = members.map((member) => targeting.root(member) ?? missing(`Policy ${member}`));
  if (!cluster) throw new CliError(`there is no ManagedCluster ${clusterName} ${place}`);
  return Promise.all(roots.map((root) => renderOne(root, cluster, scene)));
}

async function renderOne(
  root: Policy,
  cluster: ManagedCluster,
  { targeting, copies }: Scene,
): Promise<RenderedCopy> {
  const { namespace } = targeting;
  const policy = root.metadata.name;
  const clusterName = cluster.metadata.name;
  const reach = targeting.reach(policy);
  const source = copies.sourceOf(root);
  const { copy, content, changes } = await copies.rendererFor(source).trace({
    cluster,
    enforce: reach.enforced.has(clusterName),
    after: targeting.predecessor(policy, clusterName),
  });
  const used = new Set(changes.map(({ rule }) => rule?.name));
  const metadata = {
    name: replicaName(namespace, policy),
    namespace: clusterName,
    labels: { ...content.labels, ...clusterLabels(clusterName) },
    annotations: { ...content.annotations, [ANNOTATIONS.revision]: copy.revision },
  };
  return {
    policy,
    namespace,
    cluster: clusterName,
    placed: reach.clusters.has(clusterName) || reach.offline.has(clusterName),
    error: copy.error,
    changes,
    unusedOverrides: copy.error
      ? []
      : source.overrides.map((each) => each.metadata.name).filter((each) => !used.has(each)),
    replica: { apiVersion: KINDS.Policy.apiVersion, kind: KINDS.Policy.kind, metadata, spec: content.spec },
  };
}
