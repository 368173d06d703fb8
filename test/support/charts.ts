import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { KINDS, type Secret } from '#api';
import { requestToken } from '#kube';
import { freePort, resolveTool, nodeArgs, withoutFlagTwins, type Cluster } from '#sandbox';
import { answersOk, answersPing } from '#sandbox/servers/probes';
import { object } from './builders.js';
import { REPOSITORY, run } from './cli.js';
import type { World } from './world.js';

export const HUB_NAMESPACE = 'tranche-system';
export const AGENT_NAMESPACE = 'tranche-agent';
export const DEPLOYMENT = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  plural: 'deployments',
  namespaced: true,
};
const POD = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true };
const NAMESPACES = {
  'tranche-hub': HUB_NAMESPACE,
  'tranche-valkey': HUB_NAMESPACE,
  'tranche-agent': AGENT_NAMESPACE,
};

export type Chart = 'tranche-hub' | 'tranche-agent';

export function chartFolder(chart: Chart): string {
  return join(REPOSITORY, 'deploy/charts', chart);
}

/** Runs the real Helm. `values` arrive on standard input. */
export async function helm(args: string[], values?: object) {
  const flags = values ? ['--values', '-'] : [];
  return run(await resolveTool('helm'), [...args, ...flags], { stdin: JSON.stringify(values) });
}

/** Installs or upgrades a chart, in a namespace that enforces the `restricted` Pod Security level. */
export async function install(cluster: Cluster, chart: Chart, values: object = {}): Promise<void> {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await cluster.apply([object(KINDS.Namespace, NAMESPACES[chart], { metadata: { labels } })]);
  const target = ['--kubeconfig', cluster.kubeconfig(), '-n', NAMESPACES[chart]];
  const { code, stderr } = await helm(['upgrade', '--install', chart, chartFolder(chart), ...target], values);
  if (code !== 0) throw new Error(stderr);
}

export async function uninstall(cluster: Cluster, chart: Chart): Promise<void> {
  const { code, stderr } = await helm([
    'uninstall',
    chart,
    '--kubeconfig',
    cluster.kubeconfig(),
    '-n',
    NAMESPACES[chart],
  ]);
  if (code !== 0) throw new Error(stderr);
}

interface Container {
  command?: string[];
  args: string[];
  env?: { name: string; value?: string; valueFrom?: { secretKeyRef: { name: string; key: string } } }[];
  volumeMounts?: { name: string; mountPath: string }[];
  ports: [{ containerPort: number }];
  readinessProbe: { httpGet?: { path: string; scheme: string } };
}

interface PodSpec {
  serviceAccountName?: string;
  containers: [Container];
  volumes?: { name: string; secret: { secretName: string } }[];
}

/**
 * Does a kubelet's work for an installed Deployment: has its pod admitted, then runs its container's
 * arguments and environment under its ServiceAccount until the readiness probe passes. Only paths and
 * addresses differ: volumes are folders, ports are free ones on loopback, and `addresses` stands for DNS.
 */
export async function runPod(
  world: World,
  cluster: Cluster,
  name: keyof typeof NAMESPACES,
  addresses: Record<string, string> = {},
) {
  const namespace = NAMESPACES[name];
  const deployment = await cluster.client.get<never>(DEPLOYMENT, { namespace, name });
  const { spec } = (deployment as unknown as { spec: { template: { spec: PodSpec } } }).spec.template;
  await cluster.client.create(POD, object(POD, `${namespace}/${name}`, { spec }), { dryRun: true });

  const [container] = spec.containers;
  const secretData = async (secretName: string) => {
    const { data = {} } = (await cluster.client.get<Secret>(KINDS.Secret, { namespace, name: secretName }))!;
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
  };
  const mounts = (container.volumeMounts ?? []).map(({ name: volume, mountPath }) => ({
    mountPath,
    folder: world.sandbox.newDirectory(volume),
    secretName: spec.volumes!.find((each) => each.name === volume)!.secret.secretName,
  }));
  const syncVolumes = async () => {
    for (const { folder, secretName } of mounts) {
      for (const [key, text] of Object.entries(await secretData(secretName)))
        writeFileSync(join(folder, key), text);
    }
  };
  await syncVolumes();

  const port = await freePort();
  const { containerPort } = container.ports[0];
  const standIns = [
    ...Object.entries(addresses),
    ...mounts.map(({ mountPath, folder }) => [mountPath, folder] as const),
    [`=:${containerPort}`, `=127.0.0.1:${port}`] as const,
  ];
  const env: Record<string, string> = {};
  const localise = (text: string) =>
    standIns
      .reduce((result, [from, to]) => result.replace(from, to), text)
      .replace(/\$\((\w+)\)/g, (_, variable: string) => env[variable]!);
  for (const { name: variable, value = '', valueFrom } of container.env ?? []) {
    const ref = valueFrom?.secretKeyRef;
    env[variable] = ref ? (await secretData(ref.name))[ref.key]! : localise(value);
  }
  const args = container.args.map((arg) => (arg === String(containerPort) ? String(port) : localise(arg)));

  const { httpGet } = container.readinessProbe;
  const url = `${httpGet?.scheme.toLowerCase() ?? 'redis'}://127.0.0.1:${port}`;
  const service = await world.sandbox.start(
    httpGet
      ? {
          name: name === 'tranche-hub' ? 'hub' : `agent-${port}`,
          command: process.execPath,
          args: [...nodeArgs(), ...args],
          env: { ...withoutFlagTwins(), ...env, KUBECONFIG: await podKubeconfig(cluster, namespace, spec) },
          // A kubelet's probe does not verify certificates either.
          isReady: () => answersOk(url + httpGet.path, { rejectUnauthorized: false }),
        }
      : {
          name,
          command: await resolveTool('redis'),
          args: [...args, '--bind', '127.0.0.1'],
          env,
          isReady: () => answersPing(port),
        },
  );
  return { service, port, url, env, syncVolumes };
}

export type Pod = Awaited<ReturnType<typeof runPod>>;

/** Stands for the token and the namespace that a pod finds mounted. */
async function podKubeconfig(cluster: Cluster, namespace: string, spec: PodSpec): Promise<string> {
  const account = { namespace, name: spec.serviceAccountName! };
  const path = cluster.kubeconfigWithToken(
    await requestToken(cluster.client, { account, lifetimeSeconds: 3600 }),
  );
  const config = parse(readFileSync(path, 'utf8'));
  config.contexts[0].context.namespace = namespace;
  writeFileSync(path, JSON.stringify(config));
  return path;
}
