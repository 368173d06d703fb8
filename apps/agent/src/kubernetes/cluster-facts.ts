import { compareNames, LABELS, parseQuantity } from '#api';
import type { ClusterClaim, KubeObject, ManagedClusterStatus } from '#api';

type Amounts = Record<string, string | number>;

export type Node = KubeObject & {
  spec?: { unschedulable?: boolean };
  status?: { capacity?: Amounts; allocatable?: Amounts };
};

/** All that is kept of a node. */
export interface NodeResources {
  capacity?: Amounts;
  allocatable?: Amounts;
}

export type ClusterFacts = Pick<
  ManagedClusterStatus,
  'capacity' | 'allocatable' | 'version' | 'clusterClaims'
>;

const RESERVED_CLAIMS = new Set([
  'id.k8s.io',
  ...['kubeversion', 'platform', 'product'].map((name) => `${name}.open-cluster-management.io`),
]);
const MAX_CUSTOM_CLAIMS = 20;
const NANO = 1_000_000_000n;

export function nodeResources({ spec, status }: Node): NodeResources {
  return { capacity: status?.capacity, allocatable: spec?.unschedulable ? undefined : status?.allocatable };
}

export function resourceFacts(nodes: NodeResources[]): Pick<ClusterFacts, 'capacity' | 'allocatable'> {
  return {
    capacity: sum(nodes.map(({ capacity }) => capacity)),
    allocatable: sum(nodes.map(({ allocatable }) => allocatable)),
  };
}

export function claimFacts(claims: ClusterClaim[]): Pick<ClusterFacts, 'clusterClaims'> {
  const shared = claims
    .filter(({ metadata }) => metadata.labels?.[LABELS.spokeOnly] === undefined)
    .map(({ metadata, spec }) => ({ name: metadata.name, value: spec?.value ?? '' }))
    .sort((a, b) => compareNames(a.name, b.name));
  const reported = [
    ...shared.filter(({ name }) => RESERVED_CLAIMS.has(name)),
    ...shared.filter(({ name }) => !RESERVED_CLAIMS.has(name)).slice(0, MAX_CUSTOM_CLAIMS),
  ];
  return { clusterClaims: reported.length > 0 ? reported : undefined };
}

function sum(all: (Amounts | undefined)[]): Amounts | undefined {
  const totals = new Map<string, bigint>();
  for (const [name, amount] of all.flatMap((amounts) => Object.entries(amounts ?? {}))) {
    totals.set(name, (totals.get(name) ?? 0n) + (parseQuantity(amount) ?? 0n));
  }
  if (totals.size === 0) return undefined;
  return Object.fromEntries([...totals].map(([name, total]) => [name, formatQuantity(name, total)]));
}

function formatQuantity(name: string, billionths: bigint): string {
  if (billionths % NANO !== 0n) return `${billionths / 1_000_000n}m`;
  let amount = billionths / NANO;
  let suffix = '';
  for (const next of /memory|storage|hugepages/.test(name) ? ['Ki', 'Mi', 'Gi', 'Ti'] : []) {
    if (amount === 0n || amount % 1024n !== 0n) break;
    amount /= 1024n;
    suffix = next;
  }
  return `${amount}${suffix}`;
}
