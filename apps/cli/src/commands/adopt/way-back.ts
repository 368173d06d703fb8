import { CLUSTER_LEASE_NAME, isWaiting, KINDS, LABELS, readableByOcm, sameJson, TRANCHE_GROUP } from '#api';
import type { Policy, Resource, Unstructured } from '#api';
import { objectKey, type KubeClient } from '#kube';
import { listOf } from '#planner/words';
import { usesGateway } from '#protocol/gateway';
import { ADD_ON, ifNotServed } from '../../beside-ocm.js';
import { CliError, EXIT_FAILED } from '../../errors.js';
import { deploymentsOf, PAUSE_ANNOTATION, type Site } from './site.js';
import type { Step } from './steps.js';

export const AGENT_SELECTOR = 'app.kubernetes.io/name=tranche-agent';

export function wayBackSteps(site: Site): Step[] {
  return [awaitAgentsEnd(site), mendStatuses(site), forgetAgent(site), resume(site)];
}

/** Tranche's agent keeps templates that a waiting replica no longer names, or whose replica is missing. OCM's prunes. */
export async function refusePruning({ name, hub, cluster }: Site): Promise<void> {
  if (usesGateway(await hub.get(KINDS.ManagedCluster, { name }))) {
    throw new CliError(
      `${name} uses a gateway, so OCM's agent would find no replicas and prune. First move it back with: tranche join ${name}`,
      EXIT_FAILED,
    );
  }
  const list = (client: KubeClient): Promise<Policy[]> =>
    client.list<Policy>(KINDS.Policy, {
      namespace: name,
      labelSelector: LABELS.rootPolicy,
      metadataOnly: true,
    });
  const namesOf = (policies: Policy[]): string[] => policies.map(({ metadata }) => metadata.name);
  const [replicas, copies] = await Promise.all([list(hub), list(cluster)]);
  const waiting = namesOf(replicas.filter(isWaiting));
  if (waiting.length > 0) {
    throw new CliError(
      `${name} waits at inform with ${listOf(waiting)}, and OCM's agent could prune what it had before. First finish or revert the rollout, or end the exception`,
      EXIT_FAILED,
    );
  }
  const known = new Set(namesOf(replicas));
  const missing = namesOf(copies).filter((copy) => !known.has(copy));
  if (missing.length > 0) {
    throw new CliError(
      `${name} holds ${listOf(missing)} with no replica on the hub, and OCM's agent would prune its objects. First restore the policy on the hub`,
      EXIT_FAILED,
    );
  }
}

function awaitAgentsEnd({ name, cluster }: Site): Step {
  return {
    title: "Wait until Tranche's agent has stopped",
    async awaited() {
      const [pod] = await cluster.list(KINDS.Pod, { labelSelector: AGENT_SELECTOR, metadataOnly: true });
      return pod && `Pod ${objectKey(pod.metadata)} still runs on ${name}`;
    },
    act: () => Promise.resolve(),
  };
}

/** An agent of 0.1.0 left statuses that keep OCM's controllers from listing any policy. */
function mendStatuses({ name, cluster }: Site): Step {
  const unreadable = async (resource: Resource): Promise<Unstructured[]> => {
    const templates = await cluster.list<Unstructured>(resource, { namespace: name }).catch(ifNotServed([]));
    return templates.flatMap((template) => {
      const status = readableByOcm(template.status ?? {});
      return sameJson(status, template.status ?? {}) ? [] : { ...template, status };
    });
  };
  const kinds = [KINDS.ConfigurationPolicy, KINDS.CertificatePolicy];
  return {
    title: "Make the templates' statuses readable for OCM",
    async awaited() {
      const [template] = (await Promise.all(kinds.map(unreadable))).flat();
      return template && `an agent still writes ${template.kind} ${objectKey(template.metadata)} on ${name}`;
    },
    async act() {
      for (const kind of kinds)
        for (const template of await unreadable(kind)) await cluster.updateStatus(kind, template);
    },
  };
}

/** The klusterlet renews the same Lease, and would keep the agent's name on it for ever. */
function forgetAgent({ name, hub }: Site): Step {
  const ref = { namespace: name, name: CLUSTER_LEASE_NAME };
  const marks = async (): Promise<string[]> =>
    Object.keys((await hub.get(KINDS.Lease, ref))?.metadata.annotations ?? {}).filter((key) =>
      key.startsWith(`${TRANCHE_GROUP}/`),
    );
  return {
    title: "Take Tranche's agent off the cluster's Lease",
    awaited: async () =>
      (await marks()).length > 0 ? `an agent still renews Lease ${objectKey(ref)}` : undefined,
    async act() {
      const annotations = Object.fromEntries((await marks()).map((key) => [key, null]));
      await hub.patch(KINDS.Lease, ref, { metadata: { annotations } });
    },
  };
}

function resume(site: Site): Step {
  const { hub, addOns } = site;
  return {
    title: "Resume the add-ons, which start OCM's policy controllers",
    async awaited() {
      for (const { ref } of addOns) {
        if ((await hub.get(ADD_ON, ref))?.metadata.annotations?.[PAUSE_ANNOTATION])
          return `ManagedClusterAddOn ${objectKey(ref)} is paused again`;
      }
      const idle = (await deploymentsOf(site)).find(({ spec }) => spec.replicas === 0);
      return (
        idle &&
        `Deployment ${objectKey(idle.metadata)} on ${site.name} has no replicas; check that OCM's add-on controller and the klusterlet run`
      );
    },
    async act() {
      for (const { ref } of addOns)
        await hub.patch(ADD_ON, ref, { metadata: { annotations: { [PAUSE_ANNOTATION]: null } } });
    },
  };
}
