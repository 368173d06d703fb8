import type { Sandbox } from '../sandbox.js';
import type { Service } from '../service.js';
import { resolveTool } from '../tools/resolve.js';

/** As kube-controller-manager's `--controllers` names them. */
export type ControllerName = `${string}-controller`;

/** What makes a deletion finish. */
export const CLEANING_CONTROLLERS: ControllerName[] = [
  'garbage-collector-controller',
  'namespace-controller',
  'persistentvolumeclaim-protection-controller',
  'persistentvolume-protection-controller',
];

export const WORKLOAD_CONTROLLERS: ControllerName[] = [
  ...CLEANING_CONTROLLERS,
  'deployment-controller',
  'replicaset-controller',
  'statefulset-controller',
  'daemonset-controller',
  'job-controller',
  'cronjob-controller',
  'ttl-after-finished-controller',
  'serviceaccount-controller',
  // Admission holds Pods to a quota only once this has written its status.
  'resourcequota-controller',
];

/**
 * A real kube-controller-manager that runs only these controllers. It resolves once the process runs, since a
 * controller catches up with whatever it finds. It looks for new kinds every 30 s.
 */
export async function startControllerManager(
  sandbox: Sandbox,
  { name, kubeconfig, controllers }: { name: string; kubeconfig: string; controllers: ControllerName[] },
): Promise<Service> {
  return sandbox.start({
    name: `kube-controller-manager-${name}`,
    command: await resolveTool('kube-controller-manager'),
    args: [
      `--kubeconfig=${kubeconfig}`,
      `--controllers=${controllers.join(',')}`,
      '--secure-port=0',
      // With an election, it would exit whenever its API server was away.
      '--leader-elect=false',
      // Its default of 20 requests a second makes it take seconds to list every kind.
      '--kube-api-qps=500',
      '--kube-api-burst=500',
    ],
  });
}
