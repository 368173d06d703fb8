import { Inject, Injectable } from '@nestjs/common';
import { KINDS, withBoundedNesting, rolloutName, sameJson } from '#api';
import type { KubeObject, PolicyAutomation, PolicyRollout, RolloutOwnerKind } from '#api';
import { objectKey, type Informer } from '#kube';
import type { ReplicaState } from '#targeting';
import { BY_NAMESPACE, HubCache } from '../cache/hub-cache.js';
import { WorkQueue } from '../queue/work-queue.js';
import { rolloutKey, splitKey, type ReplicaTransport } from '#engine';
import { subjectRef } from './subjects.js';
import { TRANSPORT } from '../transport/transport.module.js';

export const AUTOMATION_WORK = 'automation';

const BY_SUBJECT = 'subject';
/** In the place of a PolicyRollout's name, for the automations that have a selector. */
const SELECTED = '*';
/** Reports that come this close together share a pass, and so a run. */
const GATHER_MS = 1000;

/** The cache of PolicyAutomations. It calls for a pass over each that a change bears on. */
@Injectable()
export class Automations {
  readonly informer: Informer<PolicyAutomation>;

  constructor(
    private readonly queue: WorkQueue,
    private readonly cache: HubCache,
    @Inject(TRANSPORT) replicas: ReplicaTransport,
  ) {
    this.informer = cache.add<PolicyAutomation>(KINDS.PolicyAutomation, {
      transform: withBoundedNesting,
      indexes: { [BY_SUBJECT]: subjectKey },
    });
    // The first sweep covers all that the caches hold as they fill.
    void cache.synced.then(() => {
      this.informer.onChange((next, _previous, source) => {
        if (next && source !== 'write') queue.enqueue(AUTOMATION_WORK, objectKey(next.metadata));
      });
      cache.policies.onChange((next, previous) => this.#onSubject('Policy', next, previous));
      cache.policySets.onChange((next, previous) => this.#onSubject('PolicySet', next, previous));
      cache.rollouts.onChange((next, previous) => this.#onRollout(next, previous));
      replicas.onChange((next, previous) => this.#onReplica(next, previous));
    });
  }

  #onSubject(kind: RolloutOwnerKind, next?: KubeObject, previous?: KubeObject): void {
    const { namespace = '', name } = ((next ?? previous) as KubeObject).metadata;
    const isEdited = next?.metadata.generation !== previous?.metadata.generation;
    if (isEdited) this.#wake(rolloutKey(namespace, kind, name));
    if (isEdited || !sameJson(next?.metadata.labels, previous?.metadata.labels))
      this.#wake(`${namespace}/${SELECTED}`);
  }

  #onRollout(next?: PolicyRollout, previous?: PolicyRollout): void {
    if (!next?.status || this.informer.size === 0 || sameJson(newsOf(next), newsOf(previous))) return;
    const { namespace = '' } = next.metadata;
    for (const { kind, name } of next.status.owners) this.#wake(rolloutKey(namespace, kind, name));
    this.#wake(`${namespace}/${SELECTED}`);
  }

  #onReplica(next?: ReplicaState, previous?: ReplicaState): void {
    const same =
      next && previous && next.compliant === previous.compliant && next.waiting === previous.waiting;
    if (same || this.informer.size === 0) return;
    const { namespace, name } = splitKey(((next ?? previous) as ReplicaState).policy);
    const sets = this.cache.policySets
      .byIndex(BY_NAMESPACE, namespace)
      .filter(({ spec }) => spec.policies.includes(name));
    const subjects = [
      SELECTED,
      rolloutName('Policy', name),
      ...sets.map(({ metadata }) => rolloutName('PolicySet', metadata.name)),
    ];
    for (const { metadata, spec } of subjects.flatMap((each) =>
      this.informer.byIndex(BY_SUBJECT, `${namespace}/${each}`),
    )) {
      if (spec.mode !== 'once' && spec.mode !== 'everyEvent') continue;
      this.queue.enqueueAt(AUTOMATION_WORK, objectKey(metadata), Date.now() + GATHER_MS);
    }
  }

  #wake(subject: string): void {
    for (const { metadata } of this.informer.byIndex(BY_SUBJECT, subject)) {
      this.queue.enqueue(AUTOMATION_WORK, objectKey(metadata));
    }
  }
}

function subjectKey(automation: PolicyAutomation): string {
  const { namespace, kind, name } = subjectRef(automation);
  return kind === 'PolicySelector' ? `${namespace}/${SELECTED}` : rolloutKey(namespace, kind, name);
}

function newsOf(rollout: PolicyRollout | undefined): unknown {
  const { timeline, governedBy, owners } = rollout?.status ?? {};
  return [timeline?.at(-1)?.id, governedBy, owners];
}
