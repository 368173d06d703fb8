import { Inject, Injectable } from '@nestjs/common';
import { compareNames, LIMITS, matchesSelector, rolloutName, rolloutOwner, selectorProblem } from '#api';
import { splitKey, type ReplicaTransport } from '#engine';
import type {
  AutomationRun,
  LabelSelector,
  Policy,
  PolicyAutomation,
  PolicySet,
  RolloutOwnerKind,
} from '#api';
import { objectKey } from '#kube';
import type { ReplicaState } from '#targeting';
import { BY_NAMESPACE, HubCache } from '../cache/hub-cache.js';
import { unpackClusters } from './cluster-digests.js';
import type { Source } from './cursors.js';
import type { Facts } from './decide.js';
import { findViolations, type ReplicaReport } from './violations.js';
import { TRANSPORT } from '../transport/transport.module.js';

export interface SubjectRef {
  kind: RolloutOwnerKind | 'PolicySelector';
  namespace: string;
  /** Empty for a selector. */
  name: string;
}

/** The Policy, the PolicySet or the selected policies that an automation follows. */
export interface Subject extends SubjectRef {
  owner?: Policy | PolicySet;
  /** Those whose rollouts it follows. */
  followed: (Policy | PolicySet)[];
  /** The Policy, the set's members or those selected, as `namespace/name`. Disabled ones are left out. */
  policies: string[];
}

export function subjectRef({ metadata: { namespace = '' }, spec }: PolicyAutomation): SubjectRef {
  const { policyRef = '', policySetRef, policySelector } = spec;
  if (policySelector) return { kind: 'PolicySelector', namespace, name: '' };
  return policySetRef
    ? { kind: 'PolicySet', namespace, name: policySetRef }
    : { kind: 'Policy', namespace, name: policyRef };
}

/** Why an automation can do nothing. */
export interface Problem {
  reason: 'NotFound' | 'InvalidSelector';
  message: string;
}

/** What the hub's caches say of an automation's subject. */
@Injectable()
export class Subjects {
  constructor(
    private readonly cache: HubCache,
    @Inject(TRANSPORT) private readonly replicas: ReplicaTransport,
  ) {}

  of(automation: PolicyAutomation): Subject | Problem {
    const ref = subjectRef(automation);
    const { policySelector } = automation.spec;
    if (policySelector) return this.#selected(ref, policySelector);
    const message = `${ref.kind} ${ref.name} does not exist in this namespace`;
    return this.#named(ref) ?? { reason: 'NotFound', message };
  }

  /** Under a selector, a violation or a halt is of one policy or set, which may be gone by now. */
  ofRun(subject: Subject, { policy, halt }: AutomationRun): Subject {
    const one = policy ? { kind: 'Policy' as const, name: policy } : halt && rolloutOwner(halt.rollout);
    if (subject.kind !== 'PolicySelector' || !one) return subject;
    const ref = { ...one, namespace: subject.namespace };
    return this.#named(ref) ?? { ...ref, followed: [], policies: [] };
  }

  facts(automation: PolicyAutomation, subject: Subject): Facts {
    const { ignorePendingRollout } = automation.spec;
    const sources = subject.followed.flatMap((owner) => this.#sources(automation, owner));
    const replicas = (): ReplicaState[] =>
      subject.policies.flatMap((policy) => [...this.replicas.of(policy).values()]);
    const apart = (): ReplicaReport[] =>
      replicas().map(({ policy, cluster, compliant, waiting }) => {
        return { cluster: `${splitKey(policy).name}/${cluster}`, compliant, waiting };
      });
    return {
      sources: [...new Map(sources.map((source) => [source.name, source])).values()],
      violations: () => findViolations(replicas(), ignorePendingRollout),
      violationsByPolicy: subject.owner ? undefined : () => findViolations(apart(), ignorePendingRollout),
    };
  }

  #named(ref: SubjectRef): Subject | undefined {
    const set = ref.kind === 'PolicySet' ? this.cache.policySets.get(ref) : undefined;
    const owner = ref.kind === 'Policy' ? this.cache.policies.get(ref) : set;
    if (!owner || owner.metadata.deletionTimestamp) return undefined;
    const policies = [...new Set(set?.spec.policies ?? [ref.name])]
      .map((name) => objectKey({ namespace: ref.namespace, name }))
      .filter((policy) => this.cache.policies.get(policy)?.spec.disabled === false);
    return { ...ref, owner, followed: [owner], policies };
  }

  /** A policy that is being deleted stays selected, since its staged removal is a rollout. */
  #selected(ref: SubjectRef, selector: LabelSelector): Subject | Problem {
    const invalid = (why: string): Problem => ({
      reason: 'InvalidSelector',
      message: `spec.policySelector: ${why}`,
    });
    const problem = selectorProblem(selector);
    if (problem) return invalid(problem);
    const followed = this.cache.policies
      .byIndex(BY_NAMESPACE, ref.namespace)
      .filter(({ metadata }) => matchesSelector(selector, metadata.labels))
      .sort((a, b) => compareNames(a.metadata.name, b.metadata.name));
    if (followed.length === 0)
      return { reason: 'NotFound', message: 'spec.policySelector selects no Policy in this namespace' };
    if (followed.length > LIMITS.policiesPerAutomation)
      return invalid(
        `selects more than ${LIMITS.policiesPerAutomation} policies; share them among automations`,
      );
    const policies = followed.flatMap(({ metadata, spec }) => (spec.disabled ? [] : objectKey(metadata)));
    return { ...ref, followed, policies };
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

  #sources({ status }: PolicyAutomation, owner: Policy | PolicySet): Source[] {
    const { namespace, name } = owner.metadata;
    const kind = owner.kind as RolloutOwnerKind;
    const source = (rollout: string): Source => ({
      name: rollout,
      rollout: this.cache.rollouts.get({ namespace, name: rollout }),
    });
    const own = source(rolloutName(kind, name));
    if (kind === 'PolicySet') return [own];
    // A set is followed for as long as it has the policy, even while its placement is in doubt.
    const followed =
      status?.cursors?.flatMap(({ rollout }) =>
        rolloutOwner(rollout)?.kind === 'PolicySet' ? rollout : [],
      ) ?? [];
    const sets = [...new Set([...followed, ...(own.rollout?.status?.governedBy ?? [])])]
      .filter((other) => other !== own.name)
      .map(source)
      .filter(({ rollout }) => rollout?.status?.owners.some(({ uid }) => uid === owner.metadata.uid));
    return [own, ...sets];
  }
}
