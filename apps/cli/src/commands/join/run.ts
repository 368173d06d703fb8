import { stringify } from 'yaml';
import { KINDS, LABELS } from '#api';
import { loadKubeConfig, requestToken, tokenClaims, type KubeClient } from '#kube';
import { connected } from '../../connection.js';
import { CliError } from '../../errors.js';
import { AGENT_ACCOUNT, AGENT_LABEL, type Manifest } from '../../membership/access.js';
import { chartPath } from '../../membership/charts.js';
import { warn } from '../../output.js';
import { clusterManifests, hubAddress, KUBECONFIG_SECRET, kubeconfigText, readCa } from './credential.js';
import type { Credential } from './credential.js';
import { invite, JOIN_SECRET } from './gateway.js';
import { apply, ensure, hubManifests, register } from './registration.js';
import { joinRequest, type JoinFlags, type JoinRequest } from './request.js';

export async function run(name: string, flags: JoinFlags): Promise<void> {
  const request = joinRequest(name, flags);
  const { agentNamespace, clusterKubeconfig, clusterContext } = flags;
  if (flags.print === 'hub') return printManifests(hubManifests(request, !!flags.gateway));
  const admit = flags.gateway ? admitToGateway : admitToApiServer;

  if (clusterKubeconfig ?? clusterContext) {
    const target = { kubeconfig: clusterKubeconfig ?? flags.kubeconfig, context: clusterContext };
    await connected(target, async ({ client }) => {
      await refuseAnotherCluster(client, name, agentNamespace);
      const [namespace, secret] = clusterManifests(name, agentNamespace, await admit(request, flags));
      await ensure(client, namespace);
      await apply(client, secret);
      tell(
        `Stored the credential in Secret ${agentNamespace}/${secret.object.metadata.name} on the cluster.`,
      );
    });
  } else {
    const credential = await admit(request, flags);
    if (flags.print === 'kubeconfig' || flags.print === 'token')
      return void process.stdout.write(credential.bare);
    printManifests(clusterManifests(name, agentNamespace, credential));
  }
  const dial = flags.gateway
    ? ` --set-string hub.url=${flags.gateway}${flags.hubCaFile ? ' --set hub.privateCa=true' : ''}`
    : '';
  tell(
    'If the cluster has no agent yet, run these against it:',
    '  tranche crds | kubectl apply --server-side -f -',
    `  helm install tranche-agent ${chartPath('tranche-agent')} -n ${agentNamespace} --set-string clusterName=${name}${dial} --set image.repository=YOUR_IMAGE`,
  );
  if (dial) tell(`If it has one, upgrade its chart with:${dial}`);
}

async function admitToGateway(request: JoinRequest, flags: JoinFlags): Promise<Credential> {
  const ca = flags.hubCaFile && { 'ca.crt': readCa(flags.hubCaFile) };
  const untilMs = Date.now() + request.lifetimeSeconds * 1000;
  const token = await connected(flags, async ({ client }) => {
    await warnOfMissingSet(client, request.labels[LABELS.clusterSet]);
    return invite(client, request, untilMs);
  });
  tell(
    `Registered ${request.name}. Its agent must start before ${new Date(untilMs).toISOString()}, and its token works once.`,
  );
  return { secretName: JOIN_SECRET, data: { token: btoa(token), ...ca }, bare: `${token}\n` };
}

/** Registers the cluster, and gives the kubeconfig with which its agent reaches the hub. */
async function admitToApiServer(request: JoinRequest, flags: JoinFlags): Promise<Credential> {
  const { name, labels, lifetimeSeconds } = request;
  const address = hubAddress(loadKubeConfig({ kubeconfig: flags.kubeconfig, context: flags.context }), flags);
  if (!flags.hubServer && /^(localhost|127\..*|\[::1\]|0\.0\.0\.0)$/.test(new URL(address.server).hostname)) {
    warn(`an agent in a pod cannot reach the hub at ${address.server}; pass --hub-server`);
  }
  const token = await connected(flags, async ({ client }) => {
    await register(client, request);
    await warnOfMissingSet(client, labels[LABELS.clusterSet]);
    return requestToken(client, { account: { namespace: name, name: AGENT_ACCOUNT }, lifetimeSeconds });
  });
  const claims = tokenClaims(token);
  const expiry = claims && new Date((claims.issuedAtSeconds + claims.lifetimeSeconds) * 1000).toISOString();
  tell(
    `Registered ${name}. Its agent must start before ${expiry ?? 'its token expires'}, and then renews its token.`,
  );
  const bare = kubeconfigText(address, name, token);
  return { secretName: KUBECONFIG_SECRET, data: { kubeconfig: Buffer.from(bare).toString('base64') }, bare };
}

async function warnOfMissingSet(hub: KubeClient, name: string | undefined): Promise<void> {
  if (!name || (await hub.get(KINDS.ManagedClusterSet, { name }))) return;
  warn(`there is no ManagedClusterSet ${name} yet`);
}

/** A mistyped context must not cut a working agent off. */
async function refuseAnotherCluster(cluster: KubeClient, name: string, namespace: string): Promise<void> {
  for (const secretName of [KUBECONFIG_SECRET, JOIN_SECRET]) {
    const secret = await cluster.get(KINDS.Secret, { namespace, name: secretName });
    const joinedAs = secret?.metadata.labels?.[AGENT_LABEL] ?? name;
    if (joinedAs === name) continue;
    throw new CliError(
      `${cluster.server} has joined as ${joinedAs}. To rename it, delete Secret ${namespace}/${secretName} there first`,
    );
  }
}

function printManifests(manifests: Manifest[]): void {
  const options = { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 } as const;
  process.stdout.write(manifests.map(({ object }) => `---\n${stringify(object, options)}`).join(''));
}

/** Standard output is kept for what is piped on. */
function tell(...lines: string[]): void {
  process.stderr.write(`${lines.join('\n')}\n`);
}
