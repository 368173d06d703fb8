import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { freePort, LOOPBACK } from '../ports.js';
import type { Sandbox } from '../sandbox.js';
import type { Service } from '../service.js';
import { resolveTool } from '../tools/resolve.js';
import { AuditLog } from './audit.js';
import {
  BUILT_IN_USERS,
  issueTokens,
  kubeconfigText,
  serviceAccountKey,
  tokenFile,
  type Users,
} from './credentials.js';
import type { Etcd } from './etcd.js';
import { answersOk } from './probes.js';

export interface ApiServerOptions {
  /** Users beside `admin`, `hub`, `agent`, `controllers` and `kubelet`. They may do only what RBAC objects allow them. */
  users?: Users;
  audit?: boolean;
  /** More flags for kube-apiserver. */
  args?: string[];
}

export interface ApiServer {
  name: string;
  url: string;
  /** PEM. */
  ca: string;
  service: Service;
  /** Readable if it was started with `audit`. */
  audit: AuditLog;
  token: (user?: string) => string;
  /** The path of a kubeconfig for a user, `admin` by default. */
  kubeconfig: (user?: string) => string;
  /** The path of a kubeconfig for any bearer token. */
  kubeconfigWithToken: (token: string) => string;
}

/** A real kube-apiserver with RBAC. */
export async function startApiServer(
  sandbox: Sandbox,
  { name, etcd, ...options }: ApiServerOptions & { name: string; etcd: Pick<Etcd, 'endpoint'> },
): Promise<ApiServer> {
  const command = await resolveTool('kube-apiserver');
  const port = await freePort();
  const url = `https://${LOOPBACK}:${port}`;
  const directory = sandbox.newDirectory(name);
  const save = (file: string, text: string): string => {
    writeFileSync(join(directory, file), text, { mode: 0o600 });
    return join(directory, file);
  };
  const users = { ...BUILT_IN_USERS, ...options.users };
  const tokens = issueTokens(users);
  const token = (user = 'admin'): string => {
    const issued = tokens.get(user);
    if (!issued)
      throw new Error(`${name} has no user ${user}: list it in \`users\` when starting the server`);
    return issued;
  };
  const audit = new AuditLog(directory);
  const readCa = (): string => readFileSync(join(directory, 'apiserver.crt'), 'utf8');

  const service = await sandbox.start({
    name: `kube-apiserver-${name}`,
    command,
    args: [
      `--secure-port=${port}`,
      `--cert-dir=${directory}`,
      `--etcd-servers=${etcd.endpoint}`,
      `--etcd-prefix=/${basename(directory)}`,
      `--token-auth-file=${save('tokens.csv', tokenFile(users, tokens))}`,
      ...serviceAccountFlags(save('service-accounts.key', serviceAccountKey())),
      ...STANDALONE_FLAGS,
      ...(options.audit ? audit.configure() : []),
      ...(options.args ?? []),
    ],
    // Collecting garbage less often shortens the start.
    env: { GOGC: process.env.GOGC ?? '200' },
    isReady: async () =>
      answersOk(`${url}/readyz`, { ca: readCa(), headers: { authorization: `Bearer ${token()}` } }),
  });

  const ca = readCa();
  const paths = new Map<string, string>();
  const kubeconfigWithToken = (bearer: string): string => {
    const file = bearer === token() ? 'kubeconfig' : `kubeconfig-${paths.size}`;
    const path = paths.get(bearer) ?? save(file, kubeconfigText({ name, url, ca }, bearer));
    paths.set(bearer, path);
    return path;
  };
  const kubeconfig = (user?: string): string => kubeconfigWithToken(token(user));
  return { name, url, ca, service, audit, token, kubeconfig, kubeconfigWithToken };
}

const STANDALONE_FLAGS = [
  `--bind-address=${LOOPBACK}`,
  `--advertise-address=${LOOPBACK}`,
  // Endpoints may not hold a loopback address.
  '--endpoint-reconciler-type=none',
  '--authorization-mode=RBAC',
  '--service-cluster-ip-range=10.96.0.0/16',
  '--allow-privileged',
  // Not every cluster has the controller that makes the `default` service account that it would demand for every Pod.
  '--disable-admission-plugins=ServiceAccount',
];

function serviceAccountFlags(keyFile: string): string[] {
  return [
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-account-key-file=${keyFile}`,
    `--service-account-signing-key-file=${keyFile}`,
  ];
}
