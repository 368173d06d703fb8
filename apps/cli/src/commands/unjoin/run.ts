import { CLUSTER_LEASE_NAME, KINDS, printable, type KubeObject } from '#api';
import type { KubeClient } from '#kube';
import { connected } from '../../connection.js';
import { CliError } from '../../errors.js';
import { requireLabelName } from '../../label-name.js';
import { agentAccess } from '../../membership/access.js';
import type { ConnectionOptions } from '../../options.js';

export interface UnjoinFlags extends ConnectionOptions {
  revokeOnly?: boolean;
}

export async function run(name: string, flags: UnjoinFlags): Promise<void> {
  requireLabelName("a cluster's name", name);
  await connected(flags, async ({ client }) => {
    const cluster = await client.get(KINDS.ManagedCluster, { name });
    // Rights go before the cluster does, so that the agent cannot learn that its replicas are removed.
    const revoked = await revoke(client, name);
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

/** A token is tied to its ServiceAccount's UID, so no later join brings an old one back to life. */
async function revoke(hub: KubeClient, name: string): Promise<boolean> {
  let found = false;
  for (const { resource, object } of agentAccess(name).reverse()) {
    if (await hub.delete(resource, object.metadata)) found = true;
  }
  return found;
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
  say(`Deleted its ManagedCluster. Namespace ${name} on the hub is yours to delete.`);
}

function say(line: string): void {
  process.stdout.write(`${printable(line)}\n`);
}
