import { readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { KINDS } from '#api';
import type { KubeConfig } from '#kube';
import { CliError } from '../../errors.js';
import { AGENT_ACCOUNT, AGENT_LABEL, manifest, type Manifest } from '../../membership/access.js';
import type { JoinFlags } from './request.js';

/** The default of the agent chart's `hub.secretName`. */
export const KUBECONFIG_SECRET = 'tranche-hub-kubeconfig';

/** A kubeconfig's entry for a cluster. */
export interface HubAddress {
  server: string;
  'certificate-authority-data'?: string;
  'tls-server-name'?: string;
}

/** How the agent is to reach the hub. It always verifies the hub, since it does what the hub says. */
export function hubAddress({ cluster }: KubeConfig, { hubServer, hubCaFile }: JoinFlags): HubAddress {
  const server = hubServer ?? cluster.server;
  if (!server.startsWith('https://') || !URL.canParse(server)) {
    throw new CliError(`the agent needs a URL like https://host:6443, not "${server}": pass --hub-server`);
  }
  if (cluster.skipTLSVerify && !hubCaFile) {
    throw new CliError(
      "your kubeconfig does not verify the hub's certificate, and the agent must: pass --hub-ca-file",
    );
  }
  const caFile = hubCaFile ?? (cluster.caData ? undefined : cluster.caFile);
  return {
    server,
    'certificate-authority-data': caFile ? readCa(caFile) : cluster.caData,
    'tls-server-name': hubServer ? undefined : cluster.tlsServerName,
  };
}

/** In base64. */
export function readCa(file: string): string {
  // Only certificates are passed on, in case the file holds a key too.
  const certificates = readFileSync(file, 'utf8').match(
    /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g,
  );
  if (!certificates) throw new CliError(`${file} holds no PEM certificate`);
  return btoa(`${certificates.join('\n')}\n`);
}

export function kubeconfigText(address: HubAddress, name: string, token: string): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'hub', cluster: address }],
    users: [{ name: AGENT_ACCOUNT, user: { token } }],
    contexts: [{ name: 'hub', context: { cluster: 'hub', user: AGENT_ACCOUNT, namespace: name } }],
    'current-context': 'hub',
  };
  return stringify(config, { version: '1.1', lineWidth: 0 });
}

/** What an agent is given. */
export interface Credential {
  secretName: string;
  /** In base64. */
  data: Record<string, string>;
  /** The kubeconfig, or the join token. */
  bare: string;
}

/** What the managed cluster gets: the agent's namespace, and the credential in it. */
export function clusterManifests(
  name: string,
  namespace: string,
  { secretName, data }: Credential,
): [Manifest, Manifest] {
  const secret = { name: secretName, namespace, labels: { [AGENT_LABEL]: name } };
  return [manifest(KINDS.Namespace, { name: namespace }), manifest(KINDS.Secret, secret, { data })];
}
