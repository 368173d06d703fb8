import { Inject, Injectable } from '@nestjs/common';
import { KINDS, type PolicyRollout } from '#api';
import { RolloutViews } from '#engine';
import { isConflict, isNotFound, KubeClient } from '#kube';
import { storeOrder, type Order, type OrderPatch, type OrderResult } from '#steering';
import type { Logger } from '#telemetry';
import { HubCache } from '../../cache/hub-cache.js';
import { LOGGER } from '../../logging.js';
import type { Caller } from '../access/permission.js';
import { found, type ObjectName } from '../http/targets.js';

/** Stores orders with the hub's own rights, in the name of a caller whom the guard has let through. */
@Injectable()
export class OrderDesk {
  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    private readonly views: RolloutViews,
    @Inject(LOGGER) private readonly log: Logger,
  ) {}

  async give(target: ObjectName, order: Order, { username }: Caller): Promise<OrderResult> {
    const store = {
      read: () => this.#read(target),
      write: (patch: OrderPatch) => this.#write(target, patch),
      clusters: async () => {
        const clusters = await this.views.clusters(target.namespace, target.name);
        return clusters && new Set(clusters.map(({ name }) => name));
      },
    };
    const result = await storeOrder(store, order, { by: username, at: new Date().toISOString() });
    // The API server's audit log shows only the hub, so this line is the record of who it was.
    if (result.outcome === 'Stored') {
      const { namespace, name: rollout } = target;
      this.log.info(
        { namespace, rollout, ...order, rolloutUID: result.rolloutUID, by: username },
        'order stored',
      );
    }
    return result;
  }

  async #read(target: ObjectName): Promise<PolicyRollout> {
    return found(
      await this.client.get<PolicyRollout>(KINDS.PolicyRollout, target),
      KINDS.PolicyRollout,
      target,
    );
  }

  async #write(target: ObjectName, patch: OrderPatch): Promise<boolean> {
    try {
      // Into the cache at once, so that the caller's next read shows the order and the planner acts on it.
      this.cache.rollouts.absorb(await this.client.patch<PolicyRollout>(KINDS.PolicyRollout, target, patch));
      return true;
    } catch (error) {
      if (isConflict(error) || isNotFound(error)) return false;
      throw error;
    }
  }
}
