import { KINDS, LABELS, type KubeObject, type ManagedCluster, type Policy } from '#api';
import type { KubeClient } from '#kube';
import { listOf } from '#planner/words';
import { usesGateway } from '#protocol/gateway';
import type { Connection } from '../../connection.js';
import type { FleetReplicas } from '../../fleet-replicas.js';
import { ifAllowed } from '../../live-objects.js';
import type { ConnectionOptions, OutputOptions, RestOptions } from '../../options.js';
import { findOcmAgents, type OcmAgents } from './ocm-agents.js';

export interface DoctorFlags extends ConnectionOptions, OutputOptions, RestOptions {
  databaseUrl?: string;
  gatewayUrl?: string;
  gatewayCaFile?: string;
  hubUrl?: string;
  hubUser?: string;
  redisUrl?: string;
  redisSentinels?: string;
  redisCaFile?: string;
}

export interface Finding {
  status: 'ok' | 'skipped' | 'warning' | 'problem';
  message: string;
  remedy?: string;
}

/** The hub as its chart installed it. */
export interface InstalledHub {
  namespace: string;
  user: string;
  externalPlacement: boolean;
  usesRedis: boolean;
  usesDatabase: boolean;
  readyReplicas: number;
}

/** What every check is given. */
export interface Examination {
  client: KubeClient;
  replicas: FleetReplicas;
  flags: DoctorFlags;
  hub?: InstalledHub;
  /** The API server's time, against which every other clock is measured. */
  nowMs: () => number;
  /** Those that the hub accepts. */
  clusters: () => Promise<ManagedCluster[]>;
  roots: () => Promise<Policy[]>;
  ocmAgents: () => Promise<OcmAgents>;
}

export type Check = (examination: Examination) => Promise<Finding[]>;

/** `findings`, or if there are none, the good news. */
export function orElse(findings: (Finding | false)[], message: string): Finding[] {
  const found = findings.filter((finding) => finding !== false);
  return found.length > 0 ? found : [{ status: 'ok', message }];
}

/** For a check that reads Leases, whose good news must not pass for a verdict on the clusters that have none. */
export function skippingGateways(clusters: readonly ManagedCluster[], remedy: string): Finding[] {
  const names = clusters.filter(usesGateway).map(({ metadata }) => metadata.name);
  if (names.length === 0) return [];
  return [{ status: 'skipped', message: `That leaves out ${listOf(names)}, behind a gateway.`, remedy }];
}

export interface Deployment extends KubeObject {
  spec: {
    template: {
      spec: { serviceAccountName?: string; containers: { args?: string[]; env?: { name: string }[] }[] };
    };
  };
  status?: { readyReplicas?: number };
}

export async function examine({ client, replicas }: Connection, flags: DoctorFlags): Promise<Examination> {
  const offsetMs = (await serverTimeMs(client)) - Date.now();
  const roots = once(() => client.list<Policy>(KINDS.Policy, { labelSelector: `!${LABELS.rootPolicy}` }));
  return {
    client,
    replicas,
    flags,
    hub: await findHub(client),
    nowMs: () => Date.now() + offsetMs,
    clusters: once(async () =>
      (await client.list<ManagedCluster>(KINDS.ManagedCluster)).filter(({ spec }) => spec?.hubAcceptsClient),
    ),
    roots,
    ocmAgents: once(async () => findOcmAgents(client, await roots())),
  };
}

function once<T>(read: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => (result ??= read());
}

/** Anyone may ask who they are, and the answer is dated. */
async function serverTimeMs(client: KubeClient): Promise<number> {
  const apiVersion = 'authentication.k8s.io/v1';
  const { metadata } = await client.request<KubeObject>({
    method: 'POST',
    path: `/apis/${apiVersion}/selfsubjectreviews`,
    body: { apiVersion, kind: 'SelfSubjectReview' },
  });
  return Date.parse(metadata.creationTimestamp ?? '');
}

async function findHub(client: KubeClient): Promise<InstalledHub | undefined> {
  const labelSelector = 'app.kubernetes.io/name=tranche-hub';
  const [found] = (await ifAllowed(client.list<Deployment>(KINDS.Deployment, { labelSelector }))) ?? [];
  if (!found) return undefined;
  const { namespace = '' } = found.metadata;
  const { serviceAccountName = 'default', containers } = found.spec.template.spec;
  const hasVariable = (wanted: string): boolean =>
    containers.some(({ env }) => env?.some(({ name }) => name === wanted));
  return {
    namespace,
    user: `system:serviceaccount:${namespace}:${serviceAccountName}`,
    externalPlacement: containers.some(({ args }) => args?.includes('--placement=external')),
    usesRedis: hasVariable('TRANCHE_REDIS_URL'),
    usesDatabase: hasVariable('TRANCHE_DATABASE_URL'),
    readyReplicas: found.status?.readyReplicas ?? 0,
  };
}
