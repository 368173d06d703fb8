import type { KubeObject } from './kinds/common.js';

// The fields that Tranche uses of Kubernetes' own kinds.

export type Namespace = KubeObject & { status?: { phase?: string } };

export type ConfigMap = KubeObject & { data?: Record<string, string> };

export type Secret = KubeObject & {
  type?: string;
  data?: Record<string, string>;
  stringData?: Record<string, string>;
};

export type Lease = KubeObject & {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
};

export type ControllerRevision = KubeObject & { revision: number; data?: unknown };
