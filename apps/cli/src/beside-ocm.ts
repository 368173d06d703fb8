import { KINDS, type KubeObject, type Resource } from '#api';
import { isNotServed, type KubeClient } from '#kube';

const WORK_API = 'work.open-cluster-management.io/v1';

export const MANIFEST_WORK: Resource = {
  apiVersion: WORK_API,
  kind: 'ManifestWork',
  plural: 'manifestworks',
  namespaced: true,
};
/** A klusterlet's record of a ManifestWork, named `<hash of the hub>-<work>`. It owns what the work made. */
export const APPLIED_MANIFEST_WORK: Resource = {
  apiVersion: WORK_API,
  kind: 'AppliedManifestWork',
  plural: 'appliedmanifestworks',
  namespaced: false,
};
export const ADD_ON: Resource = {
  apiVersion: 'addon.open-cluster-management.io/v1alpha1',
  kind: 'ManagedClusterAddOn',
  plural: 'managedclusteraddons',
  namespaced: true,
};

/** The add-ons that Tranche's agent takes the place of, each with the CRDs that it keeps as OCM has them. */
export const POLICY_ADD_ONS = {
  'governance-policy-framework': ['Policy'],
  'config-policy-controller': ['ConfigurationPolicy', 'OperatorPolicy'],
  'cert-policy-controller': ['CertificatePolicy'],
};

/** Whether OCM's cluster manager is installed on this cluster. */
export async function hasClusterManager(client: KubeClient): Promise<boolean> {
  const name = 'manifestworks.work.open-cluster-management.io';
  return (await client.get(KINDS.CustomResourceDefinition, { name }, { metadataOnly: true })) !== undefined;
}

/** The kinds whose CRDs a klusterlet on this cluster puts back. On a hub, that means that it manages itself. */
export async function kindsKeptByAddOns(client: KubeClient): Promise<string[]> {
  const applied = await client
    .list<KubeObject>(APPLIED_MANIFEST_WORK, { metadataOnly: true })
    .catch(ifNotServed([]));
  return Object.entries(POLICY_ADD_ONS).flatMap(([addOn, kinds]) =>
    applied.some(({ metadata }) => metadata.name.includes(`-addon-${addOn}-deploy-`)) ? kinds : [],
  );
}

/** For `.catch`. */
export function ifNotServed<T>(answer: T): (error: unknown) => T {
  return (error) => {
    if (isNotServed(error)) return answer;
    throw error;
  };
}
