import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
// The package's index and its `KubeConfig` class load the whole generated client: 70 MB and over a second.
import {
  newClusters,
  newContexts,
  newUsers,
  type Cluster,
  type Context,
  type User,
} from '@kubernetes/client-node/dist/config_types.js';
import { parse, YAMLError } from 'yaml';
import { checkedProxy, proxyFor } from './proxy.js';

export interface KubeConfigSource {
  /** A file. By default `KUBECONFIG`, then `~/.kube/config`, then the pod's service account. */
  kubeconfig?: string;
  context?: string;
  env?: NodeJS.ProcessEnv;
  serviceAccountFolder?: string;
}

/** One context of a kubeconfig, with absolute paths. */
export interface KubeConfig {
  cluster: Cluster;
  user: KubeUser;
  /** The context's namespace, or the pod's, or `default`. */
  namespace: string;
}

export interface KubeUser extends User {
  tokenFile?: string;
  impersonateGroups?: string[];
}

interface ConfigFile {
  clusters: Cluster[];
  users: KubeUser[];
  contexts: Context[];
  currentContext?: string;
}

interface RawConfig {
  clusters?: unknown;
  contexts?: unknown;
  users?: { user?: { tokenFile?: string; 'as-groups'?: string[] } }[];
  'current-context'?: string;
}

const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Finds the server and the credentials as `kubectl` does, or throws one line that says what to fix. */
export function loadKubeConfig(source: KubeConfigSource = {}): KubeConfig {
  const { kubeconfig, context, env = process.env, serviceAccountFolder = SERVICE_ACCOUNT_FOLDER } = source;
  if (kubeconfig) return selectContext([kubeconfig], env, context);
  const candidates = usualPaths(env);
  const paths = candidates.filter((path) => existsSync(path));
  if (paths.length > 0) return selectContext(paths, env, context);
  const host = env.KUBERNETES_SERVICE_HOST;
  if (host && !env.KUBECONFIG && !context && existsSync(join(serviceAccountFolder, 'token'))) {
    return inCluster(host, env.KUBERNETES_SERVICE_PORT ?? '443', serviceAccountFolder);
  }
  throw new Error(`no kubeconfig at ${candidates.join(' or ')}: pass --kubeconfig, or set KUBECONFIG`);
}

/** What `--context` may be. */
export function contextNames({ kubeconfig, env = process.env }: KubeConfigSource = {}): string[] {
  const paths = kubeconfig ? [kubeconfig] : usualPaths(env).filter((path) => existsSync(path));
  return paths.flatMap((path) => readConfigFile(path).contexts.map(({ name }) => name));
}

function usualPaths(env: NodeJS.ProcessEnv): string[] {
  return env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(env.HOME ?? homedir(), '.kube', 'config')];
}

/** Among several files, the first to define a name wins. */
function selectContext(paths: string[], env: NodeJS.ProcessEnv, wanted?: string): KubeConfig {
  const files = paths.map(readConfigFile);
  const origin = `kubeconfig ${paths.join(delimiter)}`;
  const named = <T extends { name: string }>(what: string, name: string, entries: T[]): T => {
    const found = entries.find((entry) => entry.name === name);
    if (found) return found;
    const known = entries.map((entry) => entry.name).join(', ') || 'none';
    throw new Error(`${origin} has no ${what} "${name}"; it has: ${known}`);
  };
  const name = wanted ?? files.find((file) => file.currentContext)?.currentContext;
  if (!name) throw new Error(`${origin} has no current-context: set one, or pass --context`);
  const contexts = files.flatMap((file) => file.contexts);
  const clusters = files.flatMap((file) => file.clusters);
  const users = files.flatMap((file) => file.users);
  const context = named('context', name, contexts);
  const cluster = named('cluster', context.cluster, clusters);
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new Error(
      `${origin}: the server of cluster "${cluster.name}" must be a URL like https://host:6443`,
    );
  }
  const user = context.user ? named('user', context.user, users) : { name: '' };
  const proxyUrl = cluster.proxyUrl
    ? checkedProxy(cluster.proxyUrl, `${origin}: the proxy-url of cluster "${cluster.name}"`)
    : proxyFor(new URL(cluster.server), env);
  return { cluster: { ...cluster, proxyUrl }, user, namespace: context.namespace ?? 'default' };
}

function readConfigFile(path: string): ConfigFile {
  const absolute = (file?: string): string | undefined => (file ? resolve(dirname(path), file) : undefined);
  try {
    const raw = (parse(readFileSync(path, 'utf8'), { logLevel: 'error', merge: true }) ?? {}) as RawConfig;
    return {
      currentContext: raw['current-context'],
      contexts: newContexts(raw.contexts),
      clusters: newClusters(raw.clusters).map((cluster) => ({
        ...cluster,
        caFile: absolute(cluster.caFile),
      })),
      users: newUsers(raw.users).map((user, index) => {
        const exec = user.exec as { command?: string } | undefined;
        return {
          ...user,
          certFile: absolute(user.certFile),
          keyFile: absolute(user.keyFile),
          exec: exec?.command?.includes('/') ? { ...exec, command: absolute(exec.command) } : exec,
          tokenFile: absolute(raw.users?.[index]?.user?.tokenFile),
          impersonateGroups: raw.users?.[index]?.user?.['as-groups'],
        };
      }),
    };
  } catch (error) {
    throw new Error(`cannot read kubeconfig ${path}: ${describeProblem(error)}`, { cause: error });
  }
}

function describeProblem(error: unknown): string {
  // The parser's own message quotes the line, which may hold a token.
  if (error instanceof YAMLError) return `line ${error.linePos?.[0].line ?? 1} is not valid YAML`;
  const { code, message } = error as NodeJS.ErrnoException;
  return code === 'ENOENT' ? 'no such file' : message;
}

/** Never through a proxy: one that is set for the way out seldom has the cluster's own address in NO_PROXY. */
function inCluster(host: string, port: string, folder: string): KubeConfig {
  const namespaceFile = join(folder, 'namespace');
  return {
    cluster: {
      name: 'in-cluster',
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      caFile: join(folder, 'ca.crt'),
      skipTLSVerify: false,
    },
    user: { name: 'service-account', tokenFile: join(folder, 'token') },
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : 'default',
  };
}
