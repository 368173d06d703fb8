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
import type { Playground } from '#sandbox';

/** The names in `examples/web.yaml`. */
const POLICY = { namespace: 'policies', name: 'web' };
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
  const record = await hub.get<PolicyRollout>(KINDS.PolicyRollout, {
    namespace: POLICY.namespace,
    name: rolloutName('Policy', POLICY.name),
  });
  const isCurrent = record?.status?.owners.every(
    ({ generation }) => generation === root?.metadata.generation,
  );
  const views = clusters.map(async ({ name, client }) => ({
    name,
    deployment: await client.get<Deployment>(DEPLOYMENTS, WORKLOAD),
    replica: await new ReplicaReader(hub).read(objectKey(POLICY), name),
  }));
  return { rollout: isCurrent ? record?.status : undefined, clusters: await Promise.all(views) };
}

export function describeDeployment(deployment: Deployment | undefined): string {
  if (!deployment) return 'no Deployment';
  const { replicas, template } = deployment.spec;
  return `${template.spec.containers.map(({ image }) => image).join(', ')}, ${replicas} replicas`;
}
