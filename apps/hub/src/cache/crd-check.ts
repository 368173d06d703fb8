import { Inject, Injectable } from '@nestjs/common';
import { KINDS } from '#api';
import { customResourceDefinition, servesAllOf, type CustomResourceDefinition } from '#api/schemas';
import type { Informer } from '#kube';
import type { Logger } from '#telemetry';
import { Readiness } from '../health/readiness.js';
import { LOGGER } from '../logging.js';
import { HubCache } from './hub-cache.js';

/**
 * Finds CRDs that are older than the hub. PolicyRollout's would drop facts that releases and removals rest on, so
 * it stops all work. Policy's only earns a warning: OCM's add-on puts its own back now and then, and the planner
 * holds what has lost its strategy.
 */
@Injectable()
export class CrdCheck {
  readonly #records: Informer<CustomResourceDefinition, Verdict>;

  constructor(
    private readonly cache: HubCache,
    readiness: Readiness,
    @Inject(LOGGER) private readonly log: Logger,
  ) {
    this.#records = this.#follow('PolicyRollout', 'the hub does no work');
    this.#follow('Policy', 'the server drops fields of policies and of reports');
    readiness.add('CRDs', () => this.problem);
  }

  /** Why the hub must not work. */
  get problem(): string | undefined {
    return this.#records.list()[0]?.problem;
  }

  onChange(listener: () => void): void {
    this.#records.onChange(listener);
  }

  #follow(kind: 'Policy' | 'PolicyRollout', effect: string): Informer<CustomResourceDefinition, Verdict> {
    const wanted = customResourceDefinition(kind);
    const remedy = `tranche crds --group ${wanted.spec.group} | kubectl apply --server-side --force-conflicts -f -`;
    const problem = `the ${kind} CRD is older than this hub, so ${effect} until you run "${remedy}"`;
    const informer = this.cache.add<CustomResourceDefinition, Verdict>(KINDS.CustomResourceDefinition, {
      fieldSelector: `metadata.name=${wanted.metadata.name}`,
      transform: (live) => (servesAllOf(live, wanted) ? {} : { problem }),
    });
    informer.onChange((next, previous) => {
      if (next?.problem && !previous?.problem) this.log.warn(next.problem);
    });
    return informer;
  }
}

interface Verdict {
  problem?: string;
}
