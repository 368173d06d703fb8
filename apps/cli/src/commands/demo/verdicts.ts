import { sameJson } from '#api';
import { previewOf } from '#steering';
import { newPodsOf, type ClusterView, type View } from './observe.js';

/** Why the clusters do not show a good change that went through them in order, if they do not. */
export function faultOfGoodChange({ rollout, clusters }: View): string | undefined {
  if (rollout?.rolloutStatus !== 'Succeeded') return `the good change did not succeed: ${rollout?.message}`;
  let previous = '';
  for (const cluster of clusters) {
    const { name, deployment } = cluster;
    const created = deployment?.metadata.creationTimestamp;
    if (!created) return `${name} has no Deployment, although the rollout succeeded`;
    if (newPodsOf(cluster).ready < deployment.spec.replicas)
      return `${name} passed before its Pods were ready`;
    // Timestamps are whole seconds, and the soak between two waves is longer than one.
    if (created <= previous) return `${name} got its Deployment before its turn`;
    previous = created;
  }
  return undefined;
}

/** Why the clusters do not show a bad change that reached the first of them and no other, if they do not. */
export function faultOfBadChange(before: View, after: View): string | undefined {
  if (!after.rollout?.halt) return `the bad change did not halt: ${after.rollout?.message}`;
  for (const [index, cluster] of after.clusters.entries()) {
    const changed = versionOf(cluster) !== versionOf(before.clusters[index]);
    if (index === 0 && !changed) return `the bad change never reached ${cluster.name}`;
    if (index === 0 && !newPodsOf(cluster).pullFault)
      return `no Pod on ${cluster.name} failed to pull the image`;
    if (index > 0 && changed) return `the bad change altered the Deployment on ${cluster.name}`;
    if (index > 0 && !hasPreviewed(cluster)) return `${cluster.name} did not preview the change`;
  }
  return undefined;
}

/** Why the clusters do not show what they ran before the bad change, if they do not. */
export function faultOfRollback(before: View, after: View): string | undefined {
  for (const [index, cluster] of after.clusters.entries()) {
    const { name, deployment } = cluster;
    if (!deployment || !sameJson(deployment.spec, before.clusters[index]?.deployment?.spec))
      return `the Deployment on ${name} is not as it was`;
    if (newPodsOf(cluster).ready < deployment.spec.replicas)
      return `${name} is back before its Pods are ready`;
  }
  return undefined;
}

export function versionOf(cluster: ClusterView | undefined): string | undefined {
  return cluster?.deployment?.metadata.resourceVersion;
}

/** An untouched cluster proves nothing unless its agent was alive and knew of the change. */
function hasPreviewed({ replica }: ClusterView): boolean {
  const forecasts = replica ? previewOf(replica).forecasts : [];
  return forecasts.some(({ effect }) => effect === 'Update');
}
