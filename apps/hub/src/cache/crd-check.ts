import { Inject, Injectable } from '@nestjs/common';
import { KINDS } from '#api';
import { customResourceDefinition, servesAllOf, type CustomResourceDefinition } from '#api/schemas';
import type { Logger } from '#telemetry';
import { Readiness } from '../health/readiness.js';
import { LOGGER } from '../logging.js';
import { HubCache } from './hub-cache.js';

/** What Kubernetes itself allows for every API server to learn of a CRD. */
const SPREAD_MS = 5000;

/**
 * Finds CRDs that are older than the hub. PolicyRollout's would drop facts that releases and removals rest on, so
 * it stops all work. Policy's only earns a warning: OCM's add-on puts its own back now and then, and the planner
 * holds what has lost its strategy.
 */
@Injectable()
export class CrdCheck {
  #problem?: string;
  readonly #listeners: (() => void)[] = [];

  constructor(
    private readonly cache: HubCache,
    readiness: Readiness,
    @Inject(LOGGER) private readonly log: Logger,
  ) {
    this.#follow('Policy', 'the server drops fields of policies and of reports');
    this.#follow('PolicyRollout', 'the hub does no work', (problem) => {
      this.#problem = problem;
      for (const listener of this.#listeners) listener();
    });
    readiness.add('CRDs', () => this.problem);
  }

  /** Why the hub must not work. */
  get problem(): string | undefined {
    return this.#problem;
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  #follow(kind: 'Policy' | 'PolicyRollout', effect: string, tell?: (problem?: string) => void): void {
    const wanted = customResourceDefinition(kind);
    const remedy = `tranche crds --group ${wanted.spec.group} | kubectl apply --server-side --force-conflicts -f -`;
    const problem = `the ${kind} CRD is older than this hub, so ${effect} until you run "${remedy}"`;
    const crds = this.cache.add<CustomResourceDefinition, { isOld: boolean }>(
      KINDS.CustomResourceDefinition,
      {
        fieldSelector: `metadata.name=${wanted.metadata.name}`,
        transform: (live) => ({ isOld: !servesAllOf(live, wanted) }),
      },
    );
    let spreading: NodeJS.Timeout | undefined;
    crds.onChange((next, previous) => {
      if (Boolean(next?.isOld) === Boolean(previous?.isOld)) return;
      clearTimeout(spreading);
      if (next?.isOld) {
        this.log.warn(problem);
        return tell?.(problem);
      }
      // A watch keeps the schema that it was opened under, and would go on dropping the new fields.
      this.cache.reconnect();
      tell?.(`waiting for the new ${kind} CRD to reach every API server`);
      spreading = setTimeout(() => {
        this.cache.reconnect();
        tell?.();
      }, SPREAD_MS).unref();
    });
  }
}
