import type { Placement, PlacementDecision, PlacementRule } from '#api';
import { fleetOf, isDecisionOf, schedule } from '#placement';
import { keyOf } from '../keys.js';
import type { MemoryStore } from './store.js';

/** Does at once what the hub's placement controller would: it writes every placement's status and decisions. */
export function decidePlacements(store: MemoryStore): void {
  for (const set of fleetOf(store.list('ManagedClusterSet')).sets)
    if (!store.get(set.kind, keyOf(set))) store.create(set);
  const fleet = fleetOf(store.list());
  for (const stored of [
    ...store.list<Placement>('Placement'),
    ...store.list<PlacementRule>('PlacementRule'),
  ]) {
    const { placement, decisions } = schedule(stored, fleet, store.clock.now());
    const wanted = new Set(decisions.map((decision) => keyOf(store.apply(decision))));
    for (const decision of store.list<PlacementDecision>('PlacementDecision', stored.metadata.namespace)) {
      const isSpare =
        stored.kind === 'Placement' && isDecisionOf(stored, decision) && !wanted.has(keyOf(decision));
      if (isSpare) store.delete(decision.kind, keyOf(decision));
    }
    store.updateStatus(placement);
  }
}
