import { Injectable } from '@nestjs/common';
import type { PlacementRule } from '#api';
import { KubeClient, objectKey } from '#kube';
import { isAffectedBy, isScheduledElsewhere, schedulePlacementRule } from '#placement';
import { CachedWrites } from '../cache/cached-writes.js';
import { HubCache } from '../cache/hub-cache.js';
import { WorkQueue } from '../queue/work-queue.js';
import { FleetView } from './fleet-view.js';

const KIND = 'placement-rule';

/** Schedules each PlacementRule, whose decisions are all in its status. */
@Injectable()
export class RuleReconciler {
  readonly #writes: CachedWrites<PlacementRule>;

  constructor(
    client: KubeClient,
    private readonly cache: HubCache,
    queue: WorkQueue,
    view: FleetView,
  ) {
    const rules = cache.placementRules;
    this.#writes = new CachedWrites(client, rules);
    queue.register(KIND, {
      reconcile: (key, signal) => this.#reconcile(key, signal),
      keys: () => rules.keys(),
    });
    rules.onChange((next, _, source) => {
      if (next && source !== 'write') queue.enqueue(KIND, objectKey(next.metadata));
    });
    cache.clusters.onChange((next, previous) => {
      if (!cache.hasSynced) return;
      for (const rule of rules.list()) {
        if (isAffectedBy(rule, { next, previous }, []))
          queue.enqueueAt(KIND, objectKey(rule.metadata), view.batchEndsAtMs());
      }
    });
  }

  async #reconcile(key: string, signal: AbortSignal): Promise<void> {
    const rule = this.cache.placementRules.get(key);
    if (!rule || isScheduledElsewhere(rule)) return;
    await this.#writes.setStatus(rule, schedulePlacementRule(rule, this.cache.clusters.list()), signal);
  }
}
