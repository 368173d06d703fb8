import { Injectable } from '@nestjs/common';
import { objectKey } from '#kube';
import { RolloutChanges, RolloutListChanges } from '#steering';
import { HubCache } from '../../cache/hub-cache.js';
import { RolloutViews } from '#engine';
import { Authorization } from '../access/authorization.js';
import type { ObjectName } from '../http/targets.js';
import { RolloutReader } from '../rollouts/rollout-reader.js';
import { READ_ROLLOUT } from '../rollouts/rollout.controller.js';
import type { Feed } from './event-streams.js';

@Injectable()
export class Feeds {
  constructor(
    private readonly cache: HubCache,
    private readonly views: RolloutViews,
    private readonly reader: RolloutReader,
    private readonly authorization: Authorization,
  ) {}

  allRollouts(): Feed {
    const changes = new RolloutListChanges();
    return {
      watch: (changed) => this.cache.rollouts.onChange(changed),
      next: async (caller) =>
        changes.since(await this.authorization.listable(caller, this.cache.rollouts), new Date()),
    };
  }

  oneRollout(target: ObjectName): Feed {
    const changes = new RolloutChanges();
    return {
      watch: (changed) => this.#watch(target, changed),
      next: async (caller) => {
        await this.authorization.require(caller, READ_ROLLOUT, target);
        const grid = await this.reader.grid(target);
        return changes.since(this.reader.rollout(target), grid, new Date());
      },
    };
  }

  #watch(target: ObjectName, changed: () => void): () => void {
    const stops = [
      this.cache.rollouts.onChange((next, previous) => {
        const rollout = next ?? previous;
        if (rollout && objectKey(rollout.metadata) === objectKey(target)) changed();
      }),
      this.views.onChange((namespace, name) => {
        if (namespace === target.namespace && name === target.name) changed();
      }),
    ];
    return () => stops.forEach((stop) => stop());
  }
}
