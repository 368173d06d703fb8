import { KINDS, type KubeObject } from '#api';
import type { MemoryCluster } from './memory-cluster.js';

/** How a Deployment's one pod is. */
export interface PodState {
  ready: boolean;
  /** The reason for which its container waits, such as ImagePullBackOff. */
  waiting?: string;
  restarts?: number;
}

/** A Deployment of one pod, which `runDeployment` can run. */
export function deploymentOf(namespace: string, name: string, image: string): KubeObject & { spec: object } {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image }] } };
  const { apiVersion, kind } = KINDS.Deployment;
  return {
    apiVersion,
    kind,
    metadata: { namespace, name, labels },
    spec: { selector: { matchLabels: labels }, template },
  };
}

/**
 * A stand-in for one step of the Deployment controller and the kubelet: it gives the Deployment's present
 * generation a ReplicaSet and a pod in this state, and then a status that counts the pod.
 */
export function runDeployment(
  cluster: MemoryCluster,
  ref: { namespace?: string; name: string },
  { ready, waiting, restarts = 0 }: PodState,
): void {
  const deployment = cluster.get(KINDS.Deployment, ref);
  if (!deployment) return;
  const { namespace, name, generation } = deployment.metadata;
  const own = ({ apiVersion, kind }: typeof KINDS.Pod, owner: KubeObject, status?: object): KubeObject => {
    const ownerReferences = [
      {
        apiVersion: owner.apiVersion,
        kind: owner.kind,
        name: owner.metadata.name,
        uid: owner.metadata.uid ?? '',
      },
    ];
    const metadata = { namespace, name: `${name}-0`, labels: { app: name }, ownerReferences };
    return cluster.put({ apiVersion, kind, metadata, status } as KubeObject);
  };
  const state = waiting ? { waiting: { reason: waiting } } : { running: {} };
  own(KINDS.Pod, own(KINDS.ReplicaSet, deployment), {
    phase: 'Running',
    conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }],
    containerStatuses: [{ name: 'app', restartCount: restarts, state }],
  });
  const counts = { replicas: 1, updatedReplicas: 1, availableReplicas: Number(ready) };
  cluster.setStatus(KINDS.Deployment, ref, { observedGeneration: generation, ...counts });
}
