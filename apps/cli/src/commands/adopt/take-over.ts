import { findCondition, KINDS, POLICY_GROUP, type KubeObject } from '#api';
import { customResourceDefinitions, servesAllOf, type CustomResourceDefinition } from '#api/schemas';
import { isConflict, objectKey, type KubeClient } from '#kube';
import { listOf } from '#planner/words';
import { ADD_ON, APPLIED_MANIFEST_WORK, ifNotServed, MANIFEST_WORK } from '../../beside-ocm.js';
import { CliError, EXIT_FAILED } from '../../errors.js';
import { apply } from '../join/registration.js';
import { DEPLOYMENTS_ANNOTATION, deploymentsOf, PAUSE_ANNOTATION, worksOf } from './site.js';
import type { Site, Work, WorkResource } from './site.js';
import type { Step } from './steps.js';

/** An uninstall would delete the CRDs, and so every template with its record of what it created. */
export function takeOverSteps(site: Site): Step[] {
  return [pause(site), orphan(site), deleteWorks(site), stopControllers(site), upgradeCrds(site)];
}

function pause({ hub, addOns }: Site): Step {
  return {
    title: `Pause the add-ons ${listOf(addOns.map(({ ref }) => ref.name))}`,
    async awaited() {
      for (const { ref } of addOns) {
        const annotations = (await hub.get(ADD_ON, ref))?.metadata.annotations;
        if (annotations?.[PAUSE_ANNOTATION] !== 'true' || !annotations[DEPLOYMENTS_ANNOTATION])
          return `ManagedClusterAddOn ${objectKey(ref)} keeps losing its annotations`;
      }
      return undefined;
    },
    async act() {
      for (const { ref, deployments } of addOns) {
        const annotations = {
          [PAUSE_ANNOTATION]: 'true',
          [DEPLOYMENTS_ANNOTATION]: deployments.map(objectKey).join(),
        };
        await hub.patch(ADD_ON, ref, { metadata: { annotations } });
      }
    },
  };
}

function orphan(site: Site): Step {
  return {
    title: 'Have the klusterlet let go of what it installed for them',
    async awaited() {
      const holds = await Promise.all((await worksOf(site)).map((work) => holdOf(site, work)));
      return holds.find(Boolean);
    },
    async act() {
      const deleteOption = { propagationPolicy: 'Orphan', selectivelyOrphans: null };
      for (const { metadata } of await worksOf(site))
        await site.hub.patch(MANIFEST_WORK, metadata, { spec: { deleteOption } });
    },
  };
}

/**
 * Why deleting this work could still delete something. A klusterlet reads `Orphan` only while it applies a work, and
 * then takes its owner reference off each object. When the work goes, it deletes all that still have one.
 */
async function holdOf(
  { name, cluster }: Site,
  { metadata, spec, status }: Work,
): Promise<string | undefined> {
  const work = `ManifestWork ${objectKey(metadata)}`;
  if (spec.deleteOption?.propagationPolicy !== 'Orphan')
    return `${work} has lost its deleteOption; stop whatever writes it`;
  const applied = findCondition(status?.conditions, 'Applied');
  // Its deletion raises the generation, and is never applied.
  const isSeen = metadata.deletionTimestamp ?? applied?.observedGeneration === metadata.generation;
  if (!isSeen) return `the klusterlet of ${name} has not applied ${work}; it may be offline`;
  for (const { resourceMeta } of status?.resourceStatus?.manifests ?? []) {
    const owners = (await read(cluster, resourceMeta))?.metadata.ownerReferences ?? [];
    if (
      owners.some(
        (owner) => owner.kind === APPLIED_MANIFEST_WORK.kind && owner.name.endsWith(`-${metadata.name}`),
      )
    )
      return `${resourceMeta.kind} ${resourceMeta.name} on ${name} still belongs to ${work}`;
  }
  return undefined;
}

/** A klusterlet names no resource for a kind that the cluster does not serve. */
async function read(cluster: KubeClient, found: WorkResource): Promise<KubeObject | undefined> {
  const { group, version = '', kind = '', resource: plural, namespace, name } = found;
  if (!plural || !name) return undefined;
  const resource = {
    apiVersion: group ? `${group}/${version}` : version,
    kind,
    plural,
    namespaced: !!namespace,
  };
  return cluster.get(resource, { namespace, name }, { metadataOnly: true }).catch(ifNotServed(undefined));
}

function deleteWorks(site: Site): Step {
  /** Only the very version that was seen to be let go of is deleted. */
  const deleteIfFree = async (work: Work): Promise<void> => {
    const hold = await holdOf(site, work);
    if (hold) throw new CliError(`stopped, since ${hold}. Run this command again to go on`, EXIT_FAILED);
    const { uid, resourceVersion } = work.metadata;
    await site.hub.delete(MANIFEST_WORK, work.metadata, { preconditions: { uid, resourceVersion } });
  };
  const act = async (): Promise<void> => {
    try {
      for (const work of await worksOf(site)) await deleteIfFree(work);
    } catch (error) {
      if (!isConflict(error)) throw error;
      await act();
    }
  };
  return {
    title: 'Delete their ManifestWorks',
    async awaited() {
      const [work] = await worksOf(site);
      if (!work) return undefined;
      return work.metadata.deletionTimestamp
        ? `the klusterlet of ${site.name} has not released ManifestWork ${objectKey(work.metadata)}; it may be offline`
        : `ManifestWork ${objectKey(work.metadata)} was made again; its add-on controller ignores ${PAUSE_ANNOTATION}`;
    },
    act,
  };
}

function stopControllers(site: Site): Step {
  const { cluster } = site;
  return {
    title: "Stop OCM's policy controllers",
    async awaited() {
      for (const { metadata, spec } of await deploymentsOf(site)) {
        const labelSelector = Object.entries(spec.selector.matchLabels ?? {})
          .map((pair) => pair.join('='))
          .join();
        const selection = { namespace: metadata.namespace, labelSelector, metadataOnly: true };
        if (spec.replicas !== 0 || (await cluster.list(KINDS.Pod, selection)).length > 0)
          return `Deployment ${objectKey(metadata)} on ${site.name} still has pods`;
      }
      return undefined;
    },
    async act() {
      for (const { metadata } of await deploymentsOf(site))
        await cluster.patch(KINDS.Deployment, metadata, { spec: { replicas: 0 } });
    },
  };
}

function upgradeCrds({ name, cluster }: Site): Step {
  const resource = KINDS.CustomResourceDefinition;
  const wanted = customResourceDefinitions().filter(({ spec }) => spec.group === POLICY_GROUP);
  return {
    title: 'Upgrade the policy CRDs',
    async awaited() {
      for (const definition of wanted) {
        const live = await cluster.get<CustomResourceDefinition>(resource, definition.metadata);
        if (!live || !servesAllOf(live, definition))
          return `something puts an older CRD ${definition.metadata.name} back on ${name}`;
      }
      return undefined;
    },
    async act() {
      for (const object of wanted) await apply(cluster, { resource, object });
    },
  };
}
