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
  if (await handOver(services, template)) return undefined;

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

/** When a Policy is renamed, its successor wants the same templates. It gets them with their inventories. */
async function handOver({ replicas, store, wake }: Services, template: Unstructured): Promise<boolean> {
  const key = templateKey(template);
  const heir = replicas
    .list()
    .find(
      ({ replica, state }) =>
        replica && state !== 'removed' && plansOf(replica).some((plan) => plan.key === key),
    );
  if (!heir) return false;
  await store.patch(template, {
    metadata: { labels: { [LABELS.policy]: heir.name }, ownerReferences: null },
  });
  wake(heir.name);
  return true;
}
