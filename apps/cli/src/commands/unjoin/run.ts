import { CLUSTER_LEASE_NAME, KINDS, printable, type KubeObject } from '#api';
import type { KubeClient } from '#kube';
import { MEMBERSHIP, readMembership } from '#protocol/gateway';
import { connected } from '../../connection.js';
import { CliError } from '../../errors.js';
import { requireLabelName } from '../../label-name.js';
import { revokeAccess } from '../../membership/access.js';
import type { ConnectionOptions } from '../../options.js';

export interface UnjoinFlags extends ConnectionOptions {
  revokeOnly?: boolean;
}

export async function run(name: string, flags: UnjoinFlags): Promise<void> {
  requireLabelName("a cluster's name", name);
  await connected(flags, async ({ client }) => {
    const cluster = await client.get(KINDS.ManagedCluster, { name });
    // Rights go before the cluster does, so that the agent cannot learn that its replicas are removed.
    const revoked = [await revokeKey(client, cluster), await revokeAccess(client, name)].includes(true);
    if (!cluster && !revoked) throw new CliError(`the hub has no cluster ${name}`);
    say(
      revoked
        ? `Revoked the credential of ${name}.`
        : `${name} has no credential from tranche join to revoke.`,
    );
    if (cluster && !flags.revokeOnly) await deregister(client, cluster);
    say('Nothing on the cluster was changed. Its agent enforces what it has until you uninstall it.');
  });
}

/** The hub then takes the key from the gateways, which close the agent's socket. */
async function revokeKey(hub: KubeClient, cluster: KubeObject | undefined): Promise<boolean> {
  const { key, token } = cluster ? readMembership(cluster) : {};
  if (!cluster || !(key ?? token)) return false;
  const annotations = { [MEMBERSHIP.agentKey]: null, [MEMBERSHIP.joinToken]: null };
  await hub.patch(KINDS.ManagedCluster, cluster.metadata, { metadata: { annotations } });
  return true;
}

async function deregister(hub: KubeClient, { metadata }: KubeObject): Promise<void> {
  const { name, uid, finalizers = [] } = metadata;
  // Open Cluster Management answers the deletion by removing all that it has deployed on the cluster.
  if (finalizers.length > 0) {
    return say(
      `Kept its ManagedCluster: deleting it would set off another controller (${finalizers.join(', ')}).`,
    );
  }
  await hub.delete(KINDS.ManagedCluster, { name }, { preconditions: { uid } });
  await hub.delete(KINDS.Lease, { namespace: name, name: CLUSTER_LEASE_NAME });
  const hasNamespace = await hub.get(KINDS.Namespace, { name });
  say(
    `Deleted its ManagedCluster.${hasNamespace ? ` Namespace ${name} on the hub is yours to delete.` : ''}`,
  );
}

function say(line: string): void {
  process.stdout.write(`${printable(line)}\n`);
}
