import { matchesSelector, setCondition, type Resource } from '#api';
import type { KubeClient } from '#kube';
import { PODS, type Pod } from './pod.js';

export const NODE_NAME = 'stand-in';

const NODES: Resource = { apiVersion: 'v1', kind: 'Node', plural: 'nodes', namespaced: false };
const NODE_LABELS = { 'kubernetes.io/hostname': NODE_NAME, 'kubernetes.io/os': 'linux' };

export async function registerNode(client: KubeClient): Promise<void> {
  const ready = { type: 'Ready', status: 'True', reason: 'KubeletReady', message: 'a stand-in' } as const;
  const metadata = { name: NODE_NAME, labels: NODE_LABELS };
  const status = { conditions: setCondition([], ready, Date.now()) };
  await client.create(NODES, { apiVersion: 'v1', kind: 'Node', metadata, status });
  // Admission taints every new Node as not ready, and no node controller runs to lift that.
  await client.patch(NODES, metadata, { spec: { taints: null } });
}

/** The scheduler's part. Of all that could keep a Pod off the one Node, only `nodeSelector` counts. */
export async function schedule(client: KubeClient, pod: Pod): Promise<void> {
  const { namespace, name, uid } = pod.metadata;
  if (matchesSelector({ matchLabels: pod.spec.nodeSelector }, NODE_LABELS)) {
    await client.request({
      method: 'POST',
      path: `/api/v1/namespaces/${namespace}/pods/${name}/binding`,
      body: { apiVersion: 'v1', kind: 'Binding', metadata: { name, uid }, target: { name: NODE_NAME } },
    });
    return;
  }
  const message = "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.";
  const unschedulable = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message } as const;
  const conditions = setCondition(pod.status?.conditions, unschedulable, Date.now());
  await client.patchStatus(PODS, pod.metadata, { status: { conditions } });
}
