import { isKind, KINDS, type KubeObject, type ManagedCluster, type Policy, type PolicySpec } from '#api';
import { hasTemplate } from '#templates';
import { LocalCopies } from '../../copies.js';
import { CliError } from '../../errors.js';
import { warn } from '../../output.js';

export interface ClusterCopy {
  spec: PolicySpec;
  /** A fault in a hub template or an override. */
  error?: string;
  /** What its secrets are encrypted with. */
  key: Buffer;
}

/** What a hub that holds these objects would send to the cluster. */
export async function copyFor(
  root: Policy,
  hub: KubeObject[],
  clusterName: string | undefined,
): Promise<ClusterCopy> {
  const copies = LocalCopies.fromFiles(hub);
  const source = copies.sourceOf(root);
  const varies =
    hasTemplate(root.spec, 'hub') || source.overrides.some(({ spec }) => spec.clusterSelector !== undefined);
  const cluster = chooseCluster(hub, clusterName, varies ? root : undefined);
  const copy = await copies.rendererFor(source).render({ cluster, enforce: false });
  return {
    spec: copy.error ? root.spec : (await copy.content()).spec,
    error: copy.error,
    key: Buffer.from(copies.key.key),
  };
}

/** `varying` is the policy, if the choice can change its copy. */
function chooseCluster(
  hub: KubeObject[],
  name: string | undefined,
  varying: Policy | undefined,
): ManagedCluster {
  const clusters = hub.filter((object) => isKind(object, KINDS.ManagedCluster)) as ManagedCluster[];
  const [chosen, another] = clusters.filter(({ metadata }) => !name || metadata.name === name);
  if (chosen && (name || !another)) return chosen;
  if (name && clusters.length > 0) throw new CliError(`the files hold no ManagedCluster named ${name}`);
  if (varying && !name) {
    throw new CliError(
      `Policy ${varying.metadata.name} differs from cluster to cluster; choose one with --cluster`,
    );
  }
  if (varying)
    warn(`the files hold no ManagedCluster, so ${name} has no labels for Policy ${varying.metadata.name}`);
  const { apiVersion, kind } = KINDS.ManagedCluster;
  return { apiVersion, kind, metadata: { name: name ?? 'cluster' }, spec: { hubAcceptsClient: true } };
}
