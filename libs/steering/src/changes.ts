import type { PolicyRollout } from '#api';
import { changedCells } from './grid.js';
import { byNamespaceAndName } from './paging.js';
import type { EventOf, Grid, Rollout, RolloutDetail, RolloutEvents, RolloutListEvents } from './rest.js';
import { rolloutDetail, rolloutView } from './rollout-view.js';
import { changedFields } from './updates.js';

/** Turns one state of a list of rollouts after another into a stream's events. */
export class RolloutListChanges {
  #sent?: Map<string, { source: PolicyRollout; view: Rollout }>;

  since(rollouts: readonly PolicyRollout[], now: Date): EventOf<RolloutListEvents>[] {
    const before = this.#sent;
    const after = (this.#sent = new Map<string, { source: PolicyRollout; view: Rollout }>());
    const changed: Rollout[] = [];
    for (const source of rollouts) {
      const key = byNamespaceAndName(source.metadata);
      const old = before?.get(key);
      const view = old?.source === source ? old.view : rolloutView(source);
      // Most writes of a record touch only the hub's bookkeeping.
      if (view !== old?.view && JSON.stringify(view) !== JSON.stringify(old?.view)) changed.push(view);
      after.set(key, { source, view });
    }
    if (before === undefined)
      return [{ event: 'rollouts', data: { items: changed, now: now.toISOString() } }];
    const removed = [...before]
      .filter(([key]) => !after.has(key))
      .map(([, { view }]) => ({ namespace: view.namespace, name: view.name }));
    return changed.length + removed.length > 0 ? [{ event: 'changes', data: { changed, removed } }] : [];
  }
}

/** The same for one rollout and its clusters. */
export class RolloutChanges {
  #sent?: { detail: RolloutDetail; grid: Grid };

  since(rollout: PolicyRollout, grid: Grid, now: Date): EventOf<RolloutEvents>[] {
    const before = this.#sent;
    const detail = rolloutDetail(rollout, now);
    this.#sent = { detail, grid };
    if (before === undefined) {
      return [
        { event: 'rollout', data: detail },
        { event: 'grid', data: grid },
      ];
    }
    const events: EventOf<RolloutEvents>[] = [];
    const update = changedFields(before.detail, detail);
    if (update) events.push({ event: 'update', data: update });
    const runs = before.grid === grid ? [] : changedCells(before.grid, grid);
    if (runs === undefined) events.push({ event: 'grid', data: grid });
    else if (runs.length > 0) events.push({ event: 'cells', data: { runs } });
    return events;
  }
}
