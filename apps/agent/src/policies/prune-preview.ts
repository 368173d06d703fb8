import type { Assignment } from '#protocol';
import { plansOf, templateKey, type TemplatePlan } from '../assignments/plan.js';
import { recordOf } from '../fields.js';
import { pruneBehaviorOf } from '../templates/inventory.js';
import type { PlannedWrite } from '../templates/preview.js';
import type { TemplateResult } from '../templates/template-result.js';
import { wasApplied } from '../templates/template-store.js';
import type { Services } from './services.js';

/** What releasing a waiting assignment would prune, by the name of the template that lets go of it. */
export function previewPruning(
  { store, evaluators, pruner }: Services,
  assignment: Assignment,
  results: ReadonlyMap<TemplatePlan, TemplateResult>,
): Map<string, PlannedWrite[]> {
  const planned = new Map<string, PlannedWrite[]>();
  for (const template of store.ownedBy(assignment.policy)) {
    const evaluator = evaluators.configuration(template);
    const plan = plansOf(assignment).find(({ key }) => key === templateKey(template));
    if (!evaluator || (plan ? plan.informOnly || results.get(plan)?.held : !wasApplied(template))) continue;
    const rows = plan ? evaluator.unnamed : evaluator.inventory.objects;
    const behavior =
      plan && pruneBehaviorOf({ ...recordOf(plan.definition.spec), remediationAction: 'enforce' });
    const writes = pruner
      .preview({ template, rows, behavior })
      .map(({ apiVersion, kind, namespace, name }) => ({
        action: 'prune' as const,
        object: { apiVersion, kind, metadata: { namespace, name } },
      }));
    if (writes.length > 0) planned.set(template.metadata.name, writes);
  }
  return planned;
}
