import type { Condition, KubeObject, Resource } from '#api';

export const PODS: Resource = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true };

export type RestartPolicy = 'Always' | 'OnFailure' | 'Never';

export interface Reference {
  name: string;
  optional?: boolean;
}

export interface Container {
  name: string;
  image: string;
  command?: string[];
  args?: string[];
  env?: { valueFrom?: Partial<Record<'configMapKeyRef' | 'secretKeyRef', Reference & { key: string }>> }[];
  envFrom?: { configMapRef?: Reference; secretRef?: Reference }[];
  volumeMounts?: { name: string }[];
  readinessProbe?: object;
  /** `Always` makes an init container a sidecar. */
  restartPolicy?: RestartPolicy;
}

export interface Volume {
  name: string;
  configMap?: Reference & { items?: { key: string }[] };
  secret?: { secretName: string; optional?: boolean; items?: { key: string }[] };
}

export interface ContainerState {
  waiting?: { reason: string; message?: string };
  running?: { startedAt: string };
  terminated?: { exitCode: number; reason: string; startedAt?: string; finishedAt: string };
}

export interface ContainerStatus {
  name: string;
  image: string;
  imageID: string;
  state: ContainerState;
  lastState: ContainerState;
  restartCount: number;
  started: boolean;
  ready: boolean;
}

export interface PodStatus {
  phase?: 'Pending' | 'Running' | 'Succeeded' | 'Failed';
  observedGeneration?: number;
  startTime?: string;
  conditions?: Condition[];
  initContainerStatuses?: ContainerStatus[];
  containerStatuses?: ContainerStatus[];
}

/** The fields that the stand-in reads or writes. */
export interface Pod extends KubeObject {
  spec: {
    nodeName?: string;
    nodeSelector?: Record<string, string>;
    restartPolicy: RestartPolicy;
    initContainers?: Container[];
    containers: Container[];
    volumes?: Volume[];
  };
  status?: PodStatus;
}

export function allContainers({ spec }: Pod): Container[] {
  return [...(spec.initContainers ?? []), ...spec.containers];
}
