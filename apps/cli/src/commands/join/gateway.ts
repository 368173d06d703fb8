import { CLUSTER_LEASE_NAME, KINDS, type Lease } from '#api';
import type { KubeClient } from '#kube';
import { can, readSignOfLife } from '#protocol';
import { DATABASE_LEASE, invitation } from '#protocol/gateway';
import { CliError } from '../../errors.js';
import { ifAllowed } from '../../live-objects.js';
import { revokeAccess } from '../../membership/access.js';
import { registerCluster } from './registration.js';
import type { JoinRequest } from './request.js';

/** The default of the agent chart's `hub.joinSecretName`. */
export const JOIN_SECRET = 'tranche-hub-join';

/** Registers the cluster for the gateway, or moves it there. Gives its join token, of which the hub has only a hash. */
export async function invite(hub: KubeClient, request: JoinRequest, untilMs: number): Promise<string> {
  const { name } = request;
  const lease = await hub.get<Lease>(KINDS.Lease, { namespace: name, name: CLUSTER_LEASE_NAME });
  if (lease && !can(readSignOfLife(lease).agent, 'removal')) {
    throw new CliError(
      `the agent of ${name} is not Tranche 0.2.0 or later, and would prune when its replicas move. First upgrade it, or after "tranche adopt" join with no --gateway and let Tranche's agent start`,
    );
  }
  await refuseHubWithoutDatabase(hub);
  const { token, annotations } = invitation(untilMs);
  await registerCluster(hub, request, annotations);
  await revokeAccess(hub, name);
  return token;
}

/** Such a hub would stop work for the whole fleet. */
async function refuseHubWithoutDatabase(hub: KubeClient): Promise<void> {
  const fieldSelector = `metadata.name=${DATABASE_LEASE}`;
  if ((await ifAllowed(hub.list(KINDS.Lease, { fieldSelector })))?.length !== 0) return;
  throw new CliError(
    `there is no Lease ${DATABASE_LEASE}, so no hub has a database yet. Give the hub --database-url, and wait until it is ready`,
  );
}
