import { LABELS, type Unstructured } from '#api';
import { recordOf, textOf } from '../fields.js';
import { plansOf, templateKey } from '../assignments/plan.js';
import { isNative } from '../templates/template-kinds.js';
import type { Census } from './claimants.js';
import type { PruneOrder, Pruner, UnfinishedPruning } from './pruner.js';

export interface PruningServices extends Census {
  pruner: Pruner;
  /** Asks for a pass over a policy. */
  wake: (name: string) => void;
}

export interface Retirement extends Pick<
  PruneOrder,
  'template' | 'version' | 'behavior' | 'mayWrite' | 'recording'
> {
  prune: boolean;
}

/** Takes a template that its policy no longer has off the cluster. */
export async function retire(
  services: PruningServices,
  { prune, ...order }: Retirement,
): Promise<UnfinishedPruning | undefined> {
  const { store, evaluators, pruner } = services;
  const { template } = order;
  const evaluator = evaluators.configuration(template);
  evaluators.suspend(template);
  const heir = heirOf(services, template);
  if (!order.mayWrite()) return { retryInMs: 500, postponed: true };
  if (heir) {
    if (!prune || evaluator?.inventory.pruneObjectBehavior === 'None') evaluator?.disown();
    await handOver(services, template, heir);
    return undefined;
  }

  const rows = prune ? (evaluator?.inventory.objects ?? []) : [];
  const unfinished = await pruner.prune({ ...order, rows });
  if (unfinished && evaluator) {
    evaluator.terminating = !unfinished.postponed;
    await store.saveStatus(template, evaluator.status);
    return unfinished;
  }
  // Another controller may prune when its template goes, but not for one that only informs.
  const enforces = textOf(recordOf(template.spec).remediationAction).toLowerCase() === 'enforce';
  if (!prune && enforces && !isNative(template)) await store.disarm(template);
  if (!order.mayWrite()) return { retryInMs: 500, postponed: true };
  await store.remove(template);
  evaluators.drop(template);
  return undefined;
}

/** When a Policy is renamed, its successor wants the same templates. */
function heirOf({ deliveries }: PruningServices, template: Unstructured): string | undefined {
  const key = templateKey(template);
  return deliveries
    .list()
    .find(
      ({ assignment, state }) =>
        assignment && state === 'InForce' && plansOf(assignment).some((plan) => plan.key === key),
    )?.name;
}

/** The inventory is stored first, since the heir may prune by it from the moment that it has the template. */
async function handOver(
  { store, evaluators, wake }: PruningServices,
  template: Unstructured,
  heir: string,
): Promise<void> {
  const status = evaluators.configuration(template)?.status;
  if (status) await store.saveStatus(template, status);
  await store.patch(store.get(template, template.metadata.name) ?? template, {
    metadata: { labels: { [LABELS.policy]: heir }, ownerReferences: null },
  });
  wake(heir);
}
