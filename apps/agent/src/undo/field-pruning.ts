import { sameJson, type Unstructured } from '#api';
import { contentOf, isRefusal, serverText, withoutAdditions, type ClusterPort } from '#compliance';
import type { TemplatePlan } from '../assignments/plan.js';
import { recordOf } from '../fields.js';
import type { EvaluatorTools } from '../templates/evaluator.js';
import { TemplateFault } from '../templates/template-result.js';
import { stepsIn } from './chapters.js';
import type { Journal } from './journal.js';
import { lookUp } from './recovery.js';
import { Wishes } from './wishes.js';

export function prunesFields({ spec }: Unstructured): boolean {
  return recordOf(spec).pruneFieldBehavior === 'DeleteIfAdded';
}

export interface FieldPruning {
  journal: Journal;
  /** The template that asks for it. */
  plan: TemplatePlan;
  /** All that enforce. What any of them names stays. */
  plans: TemplatePlan[];
  port: ClusterPort;
}

/**
 * Takes from a template's objects what the policy once added and no longer names. The template's new content goes
 * into the same write, since an object may be invalid with both the old and the new, or with neither.
 */
export async function pruneFields(
  tools: EvaluatorTools,
  { journal, plan, plans, port }: FieldPruning,
): Promise<void> {
  const written = stepsIn(journal.chapters);
  if (written.size === 0) return;
  const wishes = await Wishes.of(tools, plans, journal.chapters.at(-1)?.holdings?.precedents);
  for (const steps of written.values()) {
    const object = steps[0]?.object;
    if (!object || wishes.mayName(object) || wishes.forbids(object)) continue;
    const isOwn =
      wishes.namers(object).includes(plan.name) || steps.some(({ template }) => template === plan.name);
    const { resource, live } = (isOwn && (await lookUp(port, object))) || {};
    if (!resource || !live || live.metadata.deletionTimestamp) continue;

    const given = { live, ...wishes.caseOf(object, live, ({ key }) => key === plan.key) };
    const pruned = withoutAdditions({ ...given, steps });
    if (!pruned || sameJson(contentOf(pruned), contentOf(withoutAdditions({ ...given, steps: [] }) ?? live)))
      continue;
    try {
      const stored = await port.dryRunUpdate(resource, pruned);
      if (!sameJson(contentOf(stored), contentOf(live))) await port.update(resource, pruned);
    } catch (error) {
      if (!isRefusal(error, 'BadRequest', 'Forbidden', 'Invalid')) throw error;
      // An object that is made again has nothing of the old one.
      const recreates = given.demands.some(({ entry }) => (entry.recreateOption ?? 'None') !== 'None');
      if (error.reason === 'Invalid' && recreates) continue;
      const isSecret = object.kind === 'Secret' || tools.secretHolders.has(live);
      const reason = serverText(error, isSecret ? 'anywhere' : 'none');
      throw new TemplateFault(
        `the fields that ${resource.plural} [${object.metadata.name}] no longer needs cannot be pruned, reason: \`${reason}\``,
      );
    }
  }
}
