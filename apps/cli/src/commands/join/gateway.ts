import { CLUSTER_LEASE_NAME, KINDS, type Lease } from '#api';
import type { KubeClient } from '#kube';
import { can, readSignOfLife } from '#protocol';
import { invitation } from '#protocol/gateway';
import { CliError } from '../../errors.js';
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
      `the agent of ${name} is not Tranche 0.2.0 or later, and would prune when its replicas move; upgrade it first`,
    );
  }
  const { token, annotations } = invitation(untilMs);
  await registerCluster(hub, request, annotations);
  await revokeAccess(hub, name);
  return token;
}
