import { Injectable } from '@nestjs/common';
import { KINDS, setCondition, withExactness, type PolicyOverride } from '#api';
import { KubeClient, objectKey } from '#kube';
import { overrideProblem } from '#replica';
import { HubCache } from '../cache/hub-cache.js';
import { TimeSlices } from '../queue/time-slices.js';
import { WorkQueue } from '../queue/work-queue.js';

const KIND = 'override';

/** Says on each PolicyOverride whether it compiles, so that a mistake shows even where it selects nobody. */
@Injectable()
export class OverrideStatus {
  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    private readonly slices: TimeSlices,
    queue: WorkQueue,
  ) {
    queue.register(KIND, {
      reconcile: (key, signal) => this.#reconcile(key, signal),
      keys: () =>
        cache.overrides
          .list()
          .filter(isUnchecked)
          .map(({ metadata }) => objectKey(metadata)),
    });
    cache.overrides.onChange((next) => {
      if (next && isUnchecked(next)) queue.enqueue(KIND, objectKey(next.metadata));
    });
  }

  async #reconcile(key: string, signal: AbortSignal): Promise<void> {
    const override = this.cache.overrides.get(key);
    if (!override || !isUnchecked(override)) return;
    const giveWay = (): Promise<void> | undefined =>
      this.slices.giveWay(override.metadata.namespace ?? '', 0);
    await giveWay();
    const problem = overrideProblem(override);
    await giveWay();
    const verdict = problem
      ? ({ status: 'False', reason: 'Invalid', message: problem } as const)
      : ({ status: 'True', reason: 'Valid', message: 'Its selectors, paths and values compile' } as const);
    const valid = setCondition(override.status?.conditions, { type: 'Valid', ...verdict }, Date.now());
    const status = {
      observedGeneration: override.metadata.generation,
      conditions: withExactness(valid, override, Date.now()),
    };
    this.cache.overrides.absorb(
      await this.client.updateStatus(KINDS.PolicyOverride, { ...override, status }, { signal }),
    );
  }
}

function isUnchecked({ metadata, status }: PolicyOverride): boolean {
  return status?.observedGeneration !== metadata.generation;
}
