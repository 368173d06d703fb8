// What is read of the Operator Lifecycle Manager's objects, and the facts that OLM puts into their metadata.
import type { KubeObject } from '#api';
import { field, type Fields } from '../comparison/fields.js';

export interface Subscription extends KubeObject {
  spec?: Fields & { source?: string; sourceNamespace?: string; channel?: string };
  status?: {
    /** What OLM has resolved it to. It may yet have to be approved and installed. */
    currentCSV?: string;
    installedCSV?: string;
    lastUpdated?: string;
    conditions?: { type?: string; status?: string; reason?: string; message?: string }[];
  };
}

export interface OperatorGroup extends KubeObject {
  spec?: Fields;
}

/** One plan covers all that can be installed or upgraded in a namespace, whichever Subscription asks for it. */
export interface InstallPlan extends KubeObject {
  spec?: { approved?: boolean; clusterServiceVersionNames?: string[]; generation?: number };
  status?: {
    phase?: string;
    plan?: { resolving?: string; status?: string }[];
    bundleLookups?: { identifier?: string; properties?: string }[];
  };
}

export interface ClusterServiceVersion extends KubeObject {
  spec?: { version?: string; install?: { spec?: { deployments?: { name: string }[] } } };
  status?: { phase?: string; reason?: string; message?: string };
}

export interface CatalogSource extends KubeObject {
  status?: { connectionState?: { lastObservedState?: string } };
}

export interface Deployment extends KubeObject {
  status?: { unavailableReplicas?: number };
}

interface Deprecable {
  deprecation?: { message?: string };
}

export interface Channel extends Deprecable {
  name?: string;
  /** Its newest version. */
  currentCSV?: string;
  currentCSVDesc?: { version?: string; annotations?: Record<string, string> };
  entries?: (Deprecable & { name?: string; version?: string })[];
}

export interface PackageManifest extends KubeObject {
  status?: Deprecable & {
    catalogSource?: string;
    catalogSourceNamespace?: string;
    defaultChannel?: string;
    channels?: Channel[];
  };
}

/** On the copy that each namespace gets of an operator for all namespaces. Its value is where the original is. */
export const COPIED_FROM = 'olm.copiedFrom';

/** An operator's name on its cluster, cut to the length of a label's name as OLM cuts it. */
export function operatorName({ name, namespace }: { name: string; namespace: string }): string {
  return `${name}.${namespace}`.slice(0, 63).replace(/[._-]+$/, '');
}

export const PARTS_PREFIX = 'operators.coreos.com/';

/** OLM puts this label on an operator's parts, and it outlasts the Subscription. */
export function partsLabel(subscription: { name: string; namespace: string }): string {
  return PARTS_PREFIX + operatorName(subscription);
}

export function channelOf(manifest: PackageManifest | undefined, name: string): Channel | undefined {
  return manifest?.status?.channels?.find((channel) => channel.name === name);
}

export function trueCondition(
  subscription: Subscription | undefined,
  type: string,
): { reason?: string; message?: string } | undefined {
  return subscription?.status?.conditions?.find((each) => each.type === type && each.status === 'True');
}

/** The packages that a bundle's properties, which are JSON text, say that it is or that it requires. */
export function packagesIn(
  properties: string | undefined,
  type: 'olm.package' | 'olm.package.required',
): string[] {
  let list: unknown;
  try {
    list = field(JSON.parse(properties ?? '{}'), 'properties');
  } catch {
    return [];
  }
  return (Array.isArray(list) ? list : [])
    .filter((property) => field(property, 'type') === type)
    .map((property) => field(field(property, 'value'), 'packageName'))
    .filter((name) => typeof name === 'string');
}
