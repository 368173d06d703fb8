import { isKind, KINDS, sameJson, type KubeObject, type Resource, type Unstructured } from '#api';
import { contentOf, isRefusal, serverText, withoutAdditions, type Case } from '#compliance';
import type { TemplatePlan } from '../assignments/plan.js';
import { recordOf } from '../fields.js';
import type { EvaluatorTools } from '../templates/evaluator.js';
import { TemplateFault } from '../templates/template-result.js';
import { stepsIn, type Chapter } from './chapters.js';
import { lookUp } from './recovery.js';
import { Wishes, type Setting } from './wishes.js';

export function prunesFields({ spec }: Unstructured): boolean {
  return recordOf(spec).pruneFieldBehavior === 'DeleteIfAdded';
}

export interface FieldPruning extends Setting {
  chapters: readonly Chapter[];
  /** The template that asks for it. What any of the others names stays too. */
  plan: TemplatePlan;
}

/**
 * Takes from a template's objects what the policy once added and no longer names. The template's new content goes
 * into the same write, since an object may be invalid with both the old and the new, or with neither.
 */
export async function pruneFields(tools: EvaluatorTools, order: FieldPruning): Promise<void> {
  const { chapters, plan, port } = order;
  const written = stepsIn(chapters);
  if (written.size === 0) return;
  const wishes = await Wishes.of(tools, order, chapters.at(-1)?.holdings?.precedents);
  for (const steps of written.values()) {
    const object = steps[0]?.object;
    if (!object || wishes.mayName(object) || wishes.forbids(object)) continue;
    const writers = [...wishes.namers(object), ...steps.map(({ template }) => template)];
    const found = writers.includes(plan.name) ? await lookUp(port, object) : undefined;
    if (!found?.live || found.live.metadata.deletionTimestamp) continue;
    const { resource, live } = found;
    const given = { steps, live, ...wishes.caseOf(object, live, ({ key }) => key === plan.key) };
    await pruneObject(resource, given, order);
  }
}

async function pruneObject(
  resource: Resource,
  given: Case & { live: KubeObject },
  { port, secretHolders }: Setting,
): Promise<void> {
  const { live, demands } = given;
  const pruned = withoutAdditions(given);
  if (sameJson(contentOf(pruned), contentOf(withoutAdditions({ ...given, steps: [] })))) return;
  try {
    const stored = await port.dryRunUpdate(resource, pruned);
    if (!sameJson(contentOf(stored), contentOf(live))) await port.update(resource, pruned);
  } catch (error) {
    if (!isRefusal(error, 'BadRequest', 'Forbidden', 'Invalid')) throw error;
    // An object that is made again has nothing of the old one.
    const recreates = demands.some(({ entry }) => (entry.recreateOption ?? 'None') !== 'None');
    if (error.reason === 'Invalid' && recreates) return;
    const isSecret = isKind(live, KINDS.Secret) || secretHolders.has(live);
    const reason = serverText(error, isSecret ? 'anywhere' : 'none');
    throw new TemplateFault(
      `the fields that ${resource.plural} [${live.metadata.name}] no longer needs cannot be pruned, reason: \`${reason}\``,
    );
  }
}
