import { ROLLOUT_MARK_ANNOTATION } from '#api';
import { createCipheriv, createHash } from 'node:crypto';
import { LIMITS, type ManagedCluster, type Policy } from '#api';
import type { EncryptionKeys, GiveWay, Sources } from '#templates';
import { CopyFault } from './fault.js';
import { ReadLog } from './reads.js';
import type { CopyChange, HubObjects } from './types.js';

/** The first step in the path of every read of the cluster's own ManagedCluster. */
export const OWN_CLUSTER = 'cluster';

export interface PassInputs {
  root: Policy;
  cluster: ManagedCluster;
  objects: HubObjects;
  keys: EncryptionKeys;
  nowMs: number;
  /** Fixes every random value. */
  seed: string;
  /** Whether to log reads of looked-up objects too. That takes time, and only a volatile pass needs it. */
  logsObjects: boolean;
  giveWay?: GiveWay;
  trace?: (change: CopyChange) => void;
}

/** One run of the stages for one cluster: a pure function of its inputs, which notes the ones that it uses. */
export class Pass {
  readonly log = new ReadLog(OWN_CLUSTER);
  /** The digest of each override that changed something, in order. */
  readonly applied: string[] = [];
  /** The clock or the random source was used. */
  volatile = false;
  encrypted = false;
  #stream: ReturnType<typeof createCipheriv> | undefined;
  #steps = 0;

  readonly giveWay: GiveWay = () => this.inputs.giveWay?.();

  readonly sources: Required<Sources> = {
    spend: (steps) => {
      if ((this.#steps += steps) <= LIMITS.hubTemplateSteps) return;
      const problem = `the policy's hub templates take more than ${LIMITS.hubTemplateSteps} steps together`;
      throw new CopyFault(`${problem}; simplify them, or split the policy`, true);
    },
    now: () => {
      this.volatile = true;
      return this.inputs.nowMs;
    },
    randomBytes: (count) => {
      this.volatile = true;
      this.#stream ??= createCipheriv(
        'aes-256-ctr',
        createHash('sha256').update(this.inputs.seed).digest(),
        Buffer.alloc(16),
      );
      return this.#stream.update(Buffer.alloc(count));
    },
  };

  constructor(readonly inputs: PassInputs) {}

  /** The fields of `.` that hub templates and overrides have in common. Each is logged when it is read. */
  context(): { ManagedClusterName: string; ManagedClusterLabels: object; PolicyMetadata: object } {
    const { name, namespace, labels = {}, annotations: all = {} } = this.inputs.root.metadata;
    // The hub's own mark changes as a rollout goes on, and must make no revision.
    const { [ROLLOUT_MARK_ANNOTATION]: mark, ...annotations } = all;
    const { log } = this;
    const own = this.inputs.cluster;
    let cluster: ManagedCluster | undefined;
    let policy: object | undefined;
    return {
      get ManagedClusterName() {
        return (cluster ??= log.view(own, [OWN_CLUSTER])).metadata.name;
      },
      get ManagedClusterLabels() {
        return (cluster ??= log.view(own, [OWN_CLUSTER])).metadata.labels ?? {};
      },
      get PolicyMetadata() {
        return (policy ??= log.view({ name, namespace, labels, annotations }, ['policy']));
      },
    };
  }
}
