import { LABELS, type Unstructured } from '#api';
import { recordOf, textOf } from '../fields.js';
import { plansOf, templateKey } from '../policies/plan.js';
import type { Services } from '../policies/services.js';
import { isNative } from '../templates/template-kinds.js';
import type { PruneOrder, Unfinished } from './pruner.js';

export interface Retirement extends Pick<PruneOrder, 'template' | 'version' | 'mayWrite'> {
  prune: boolean;
}

/** Takes a template that its policy no longer has off the cluster. */
export async function retire(
  services: Services,
  { prune, ...order }: Retirement,
): Promise<Unfinished | undefined> {
  const { store, evaluators, pruner } = services;
  const { template } = order;
  const evaluator = evaluators.configuration(template);
  evaluators.suspend(template);
  const heir = heirOf(services, template);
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
  if (!prune && enforces && !isNative(template))
    await store.patch(template, { spec: { remediationAction: 'inform' } });
  if (!order.mayWrite()) return { retryInMs: 500, postponed: true };
  await store.remove(template);
  evaluators.drop(template);
  return undefined;
}

/** When a Policy is renamed, its successor wants the same templates. */
function heirOf({ replicas }: Services, template: Unstructured): string | undefined {
  const key = templateKey(template);
  return replicas
    .list()
    .find(
      ({ replica, state }) =>
        replica && state !== 'removed' && plansOf(replica).some((plan) => plan.key === key),
    )?.name;
}

/** The inventory is stored first, since the heir may prune by it from the moment that it has the template. */
async function handOver(
  { store, evaluators, wake }: Services,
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
