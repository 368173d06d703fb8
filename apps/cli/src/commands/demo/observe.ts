import {
  KINDS,
  rolloutName,
  type KubeObject,
  type Policy,
  type PolicyRollout,
  type Resource,
  type RolloutRecord,
} from '#api';
import { objectKey, ReplicaReader } from '#kube';
import { PODS, type Playground, type Pod } from '#sandbox';

/** The names in `examples/web.yaml`. */
const POLICY = { namespace: 'policies', name: 'web' };
export const ROLLOUT = { ...POLICY, name: rolloutName('Policy', POLICY.name) };
const WORKLOAD = { namespace: 'shop', name: 'web' };

const DEPLOYMENTS: Resource = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  plural: 'deployments',
  namespaced: true,
};

export interface Deployment extends KubeObject {
  spec: { replicas: number; template: { spec: { containers: { image: string }[] } } };
}

export interface ClusterView {
  name: string;
  /** Read from the cluster's own API server. */
  deployment?: Deployment;
  pods: Pod[];
  replica?: Policy;
}

export interface View {
  /** Absent until the hub has seen the policy as it is now. */
  rollout?: RolloutRecord;
  clusters: ClusterView[];
}

export async function observe({ hubCluster, clusters }: Playground): Promise<View> {
  const hub = hubCluster.client;
  const root = await hub.get<Policy>(KINDS.Policy, POLICY);
  const record = await hub.get<PolicyRollout>(KINDS.PolicyRollout, ROLLOUT);
  const isCurrent = record?.status?.owners.every(
    ({ generation }) => generation === root?.metadata.generation,
  );
  const views = clusters.map(async ({ name, client }) => ({
    name,
    deployment: await client.get<Deployment>(DEPLOYMENTS, WORKLOAD),
    pods: await client.list<Pod>(PODS, { namespace: WORKLOAD.namespace }),
    replica: await new ReplicaReader(hub).read(objectKey(POLICY), name),
  }));
  return { rollout: isCurrent ? record?.status : undefined, clusters: await Promise.all(views) };
}

/** How the Pods with the Deployment's present image do. Those of an earlier image do not count. */
export function newPodsOf({ deployment, pods }: ClusterView): { ready: number; pullFault?: string } {
  const containers = pods
    .filter(({ spec }) => spec.containers[0]?.image === imageOf(deployment))
    .map(({ status }) => status?.containerStatuses?.[0]);
  return {
    ready: containers.filter((container) => container?.ready).length,
    pullFault: containers
      .map((container) => container?.state.waiting?.reason)
      .find((reason) => reason?.includes('ImagePull')),
  };
}

export function describeWorkload(cluster: ClusterView): string {
  const { deployment } = cluster;
  if (!deployment) return 'no Deployment';
  const { ready, pullFault } = newPodsOf(cluster);
  return [imageOf(deployment), `${ready} of ${deployment.spec.replicas} ready`, pullFault]
    .filter(Boolean)
    .join(', ');
}

function imageOf(deployment: Deployment | undefined): string | undefined {
  return deployment?.spec.template.spec.containers[0]?.image;
}
