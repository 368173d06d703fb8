import { effectiveRemediation, type PolicyTemplate, type Unstructured } from '#api';
import type { Assignment } from '#protocol';
import { plansOf, templateKey } from '../assignments/plan.js';
import { recordOf } from '../fields.js';
import type { Delivery } from '../hub/deliveries.js';
import type { UnfinishedPruning } from '../pruning/pruner.js';
import { retire } from '../pruning/retirement.js';
import { narrower, pruneBehaviorOf, type PruneBehavior } from '../templates/inventory.js';
import { isNative } from '../templates/template-kinds.js';
import { TemplateFault } from '../templates/template-result.js';
import { soonest } from '../work-queue.js';
import { buildRemovalReport } from './report.js';
import type { Services } from './services.js';

/** Stops acting on a policy that is not in force. Its templates, their inventories and its objects stay. */
export async function standStill(services: Services, delivery: Delivery): Promise<void> {
  const { store, evaluators, deliveries, copies, reporter, results } = services;
  const { name } = delivery;
  services.health.close(name);
  services.journals.release(name);
  services.previewer.close(name);
  results.setInterests(name, []);
  results.record(name, undefined);
  if (delivery.state !== 'Removed') reporter.withdraw(name);
  for (const template of store.ownedBy(name)) evaluators.suspend(template);
  await copies.saveState(delivery);
  for (const template of store.ownedBy(name)) {
    if (!isNative(template) && deliveries.is(name, 'Suspended')) await store.disarm(template);
  }
}

/** Takes a removed policy off the cluster, and then acknowledges that. Resolves to when it wants another pass. */
export async function remove(services: Services, delivery: Delivery): Promise<number | undefined> {
  const { store, evaluators, deliveries, copies, reporter, context } = services;
  const { name, assignment, removal } = delivery;
  const mayWrite = (): boolean => deliveries.is(name, 'Removed') && delivery.removal === removal;
  const plans = [assignment, removal].flatMap((each) => (each ? plansOf(each) : []));
  // Just after a start, templates of other kinds may not have been found yet.
  for (const { definition } of plans.filter(({ fault }) => !fault)) {
    await store.prepare(definition).catch((error: unknown) => {
      if (!(error instanceof TemplateFault)) throw error;
    });
  }

  const unfinished: UnfinishedPruning[] = [];
  for (const template of store.ownedBy(name)) {
    const evaluator = evaluators.configuration(template);
    const stated = removal ? statedBehavior(removal, template) : 'None';
    const behavior = narrower(stated, evaluator?.inventory.pruneObjectBehavior ?? stated);
    const prune = isNative(template) ? behavior !== 'None' : prunes(removal);
    const left = await retire(services, { template, mayWrite, prune, behavior });
    if (left) unfinished.push(left);
  }
  const isDone = store.ownedBy(name).length === 0 && mayWrite();
  if (isDone) {
    for (const { definition, name: template } of plans) {
      if (!store.get(definition, template)) evaluators.drop(definition);
    }
    if (assignment) await services.health.erase(name, removal);
    if (assignment) await services.journals.erase(name);
    await copies.remove(name);
    if (assignment) context.log.info({ policy: name }, 'removed');
    if (mayWrite()) delivery.assignment = undefined;
  }
  if (!mayWrite()) return undefined;
  if (removal) {
    const refusals = unfinished.flatMap(({ refusal }) => refusal ?? []);
    const previous = reporter.submitted(name);
    reporter.submit(
      name,
      buildRemovalReport({ removal, isDone, refusals, previous, nowMs: context.clock.now() }),
    );
  }
  if (isDone && !deliveries.offered(name)) {
    reporter.withdraw(name);
    deliveries.forget(name);
  }
  return soonest(...unfinished.map(({ retryInMs }) => retryInMs));
}

function prunes(removal: Assignment | undefined): boolean {
  return removal?.order.to === 'Remove' && removal.order.prune;
}

/**
 * The most that a removal allows for one template. The hub's `prune` is its word on the policy's own
 * remediation, which the content cannot give: a replica that was waiting says inform.
 */
function statedBehavior(removal: Assignment, template: Unstructured): PruneBehavior {
  if (!prunes(removal)) return 'None';
  const { remediationAction, 'policy-templates': templates } = removal.content.spec;
  const index = plansOf(removal).findIndex(({ key }) => key === templateKey(template));
  const written: PolicyTemplate | undefined = templates[index];
  if (!written) return 'DeleteAll';
  return pruneBehaviorOf({
    ...recordOf(written.objectDefinition.spec),
    remediationAction: effectiveRemediation(remediationAction && 'enforce', written),
  });
}
