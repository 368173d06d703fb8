import type { KubeObject, ManagedCluster, Policy, PolicyOverride, PolicySpec, Resource } from '#api';
import type { GiveWay } from '#templates';

/** What every cluster's copy is made from. Plain JSON, so that it can be stored for a rollback. */
export interface CopySource {
  root: Policy;
  overrides: readonly PolicyOverride[];
}

/** What a policy's hub templates were told, by what they asked for. It may hold Secrets. */
export type Lookups = Readonly<Record<string, readonly KubeObject[]>>;

export interface CopyRequest {
  cluster: ManagedCluster;
  /** A binding overrides the remediation on this cluster. */
  enforce: boolean;
  /** Under `orderPolicies`, the set member before this one. */
  after?: string;
}

/** What a cluster gets once it is released. */
export interface Copy {
  /** Changes exactly when the cluster must wait for its turn again. Stored, so its recipe is fixed. */
  revision: string;
  /**
   * Changes with what the copy may take from its own ManagedCluster, and is empty for a plain policy.
   * A revision that changed while this stayed the same was changed by something on the hub.
   */
  clusterDigest: string;
  enforces: boolean;
  /** A fault in a template or an override. The content then tells the agent to leave everything alone. */
  error?: string;
  /** The root Policies that it depends on, as `namespace/name`. */
  dependsOn: readonly string[];
  /** Changes when the replica must be rewritten under the same revision. */
  metadataDigest: string;
  /** Built on demand, and shared between clusters: never change it. The same at every rewrite of a revision. */
  content(): Promise<CopyContent>;
}

export interface CopyContent {
  labels: Record<string, string>;
  annotations: Record<string, string>;
  spec: PolicySpec;
}

/** What one stage, or one rule in it, did to a copy. */
export interface CopyChange {
  stage: string;
  /** The PolicyOverride, in the overrides stage. */
  rule?: { name: string; tier: number };
  /** What was changed, such as `Deployment shop/web in template "web"`. */
  subject: string;
  before: unknown;
  after: unknown;
}

/**
 * The hub's objects, as one policy's templates may see them. Answers must not change while a renderer
 * lives. Throw `LookupRefusedError` for a lack of rights; any other error counts as transient.
 */
export interface HubObjects {
  /** Undefined if the kind is not served. */
  resolve(apiVersion: string, kind: string): Promise<Resource | undefined>;
  get(resource: Resource, name: string, namespace: string | undefined): Promise<KubeObject | undefined>;
  /** With no namespace, in all of them. */
  list(resource: Resource, namespace: string | undefined): Promise<readonly KubeObject[]>;
}

export interface ClusterKey {
  key: Uint8Array;
  /** Outlasts rotations, so that a generated password does too. */
  seed: Uint8Array;
}

/** Used only for clusters whose copy holds a secret. */
export interface ClusterKeys {
  /** The cluster's key, or the one that it would be given. Stores nothing. */
  peek(cluster: string): Promise<ClusterKey>;
  /** The cluster's key, once it is stored where the agent finds it. */
  obtain(cluster: string): Promise<ClusterKey>;
}

export interface RenderEnvironment {
  /** Undefined if there is no such PolicySet. */
  setMembers(namespace: string, name: string): readonly string[] | undefined;
  objects: HubObjects;
  keys: ClusterKeys;
  /** Default: rendering never pauses. */
  giveWay?: GiveWay;
  /** Milliseconds since the epoch. */
  now(): number;
  /** The annotations of the cluster's replica, if it has one. Asked only where templates use the clock or chance. */
  replicaAnnotations?(cluster: string): Promise<Record<string, string> | undefined>;
}
