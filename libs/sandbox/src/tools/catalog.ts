export const KUBERNETES_MINOR = '1.34';
export const KUBERNETES_VERSION = `v${KUBERNETES_MINOR}.1`;
/** As Go names it. */
export const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;

export interface Tool {
  /** File names, the preferred one first. */
  executables: string[];
  condaPackage: string;
  /** Whether the Kubernetes project's envtest archive holds it. */
  inEnvtest: boolean;
}

export const TOOLS = {
  etcd: { executables: ['etcd'], condaPackage: 'etcd', inEnvtest: true },
  etcdctl: { executables: ['etcdctl'], condaPackage: 'etcd', inEnvtest: false },
  // Before etcd 3.5, etcdctl did its work.
  etcdutl: { executables: ['etcdutl', 'etcdctl'], condaPackage: 'etcd', inEnvtest: false },
  'kube-controller-manager': {
    executables: ['kube-controller-manager'],
    condaPackage: `kubernetes-server=${KUBERNETES_MINOR}`,
    inEnvtest: false,
  },
  'kube-apiserver': {
    executables: ['kube-apiserver'],
    condaPackage: `kubernetes-server=${KUBERNETES_MINOR}`,
    inEnvtest: true,
  },
  kubectl: {
    executables: ['kubectl'],
    condaPackage: `kubernetes-client=${KUBERNETES_MINOR}`,
    inEnvtest: true,
  },
  redis: { executables: ['valkey-server', 'redis-server'], condaPackage: 'valkey-server', inEnvtest: false },
  postgres: { executables: ['postgres'], condaPackage: 'postgresql', inEnvtest: false },
  nginx: { executables: ['nginx'], condaPackage: 'nginx', inEnvtest: false },
  helm: { executables: ['helm'], condaPackage: 'kubernetes-helm', inEnvtest: false },
  kustomize: { executables: ['kustomize'], condaPackage: 'kustomize', inEnvtest: false },
  zsh: { executables: ['zsh'], condaPackage: 'zsh', inEnvtest: false },
  fish: { executables: ['fish'], condaPackage: 'fish', inEnvtest: false },
  prometheus: { executables: ['prometheus'], condaPackage: 'prometheus', inEnvtest: false },
} satisfies Record<string, Tool>;

export type ToolName = keyof typeof TOOLS;
