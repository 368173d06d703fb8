import { Inject, Injectable } from '@nestjs/common';
import { compareNames, rolloutName } from '#api';
import type { ReplicaTransport } from '#engine';
import type { Policy, PolicyAutomation, PolicySet, RolloutOwnerKind } from '#api';
import { objectKey } from '#kube';
import { HubCache } from '../cache/hub-cache.js';
import { unpackClusters } from './cluster-digests.js';
import type { Source } from './cursors.js';
import type { Facts } from './decide.js';
import { findViolations } from './violations.js';
import { TRANSPORT } from '../transport/transport.module.js';

export interface SubjectRef {
  kind: RolloutOwnerKind;
  namespace: string;
  name: string;
}

/** The Policy or PolicySet that an automation follows. */
export interface Subject extends SubjectRef {
  owner: Policy | PolicySet;
  /** The Policy, or the set's members, as `namespace/name`. Disabled ones are left out. */
  policies: string[];
}

export function subjectRef({ metadata: { namespace = '' }, spec }: PolicyAutomation): SubjectRef {
  const { policyRef = '', policySetRef } = spec;
  return policySetRef
    ? { kind: 'PolicySet', namespace, name: policySetRef }
    : { kind: 'Policy', namespace, name: policyRef };
}

/** What the hub's caches say of an automation's subject. */
@Injectable()
export class Subjects {
  constructor(
    private readonly cache: HubCache,
    @Inject(TRANSPORT) private readonly replicas: ReplicaTransport,
  ) {}

  of(automation: PolicyAutomation): Subject | undefined {
    const ref = subjectRef(automation);
    const set = ref.kind === 'PolicySet' ? this.cache.policySets.get(ref) : undefined;
    const owner = ref.kind === 'Policy' ? this.cache.policies.get(ref) : set;
    if (!owner || owner.metadata.deletionTimestamp) return undefined;
    const policies = [...new Set(set?.spec.policies ?? [ref.name])]
      .map((name) => objectKey({ namespace: ref.namespace, name }))
      .filter((policy) => this.cache.policies.get(policy)?.spec.disabled === false);
    return { ...ref, owner, policies };
  }

  facts(automation: PolicyAutomation, subject: Subject): Facts {
    return {
      sources: this.#sources(automation, subject),
      violations: () => {
        const replicas = subject.policies.flatMap((policy) => [...this.replicas.of(policy).values()]);
        return findViolations(replicas, automation.spec.ignorePendingRollout);
      },
    };
  }

  /** In name order, less any that has left the fleet since. */
  clustersOf(packed: string): string[] {
    return unpackClusters(packed, this.cache.clusters.keys()).sort(compareNames);
  }

  /** What the cluster's first violated policy reports. */
  complaintOf({ policies }: Subject, cluster: string): string | undefined {
    const replicas = policies.map((policy) => this.replicas.of(policy).get(cluster));
    return replicas.find((replica) => replica?.compliant === 'NonCompliant')?.message;
  }

  #sources({ status }: PolicyAutomation, { kind, namespace, name, owner }: Subject): Source[] {
    const source = (rollout: string): Source => ({
      name: rollout,
      rollout: this.cache.rollouts.get({ namespace, name: rollout }),
    });
    const own = source(rolloutName(kind, name));
    if (kind === 'PolicySet') return [own];
    // A set is followed for as long as it has the policy, even while its placement is in doubt.
    const followed = status?.cursors?.map(({ rollout }) => rollout) ?? [];
    const sets = [...new Set([...followed, ...(own.rollout?.status?.governedBy ?? [])])]
      .filter((other) => other !== own.name)
      .map(source)
      .filter(({ rollout }) => rollout?.status?.owners.some(({ uid }) => uid === owner.metadata.uid));
    return [own, ...sets];
  }
}
