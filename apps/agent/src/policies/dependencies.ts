import { compareNames, groupOf, isKind, KINDS, POLICY_GROUP } from '#api';
import type { LastReleased, PolicyDependency } from '#api';
import { isRefusal, type ClusterReader } from '#compliance';
import { dependencyState } from '../templates/foreign-status.js';
import { pending, type TemplateResult } from '../templates/template-result.js';
import { isNative } from '../templates/template-kinds.js';
import type { TemplatePlan } from '../assignments/plan.js';
import type { Context } from '../context.js';
import type { Census } from '../pruning/claimants.js';
import type { Results } from './results.js';

/** Policies that arrive together are evaluated together, and a Pending in between would be noise. */
const UNDECIDED_PATIENCE_MS = 2000;

export interface DependencyServices extends Census {
  context: Context;
  results: Results;
}

export interface DependencyView {
  services: DependencyServices;
  /** For targets that the agent does not evaluate itself. */
  cluster: ClusterReader;
  /** The policy's own templates, and what this pass has found for them so far. */
  plans: TemplatePlan[];
  results: Map<TemplatePlan, TemplateResult>;
}

/** The Pending result of a template whose dependencies are not all met. */
export async function unmetDependencies(
  plan: TemplatePlan,
  view: DependencyView,
): Promise<TemplateResult | undefined> {
  const unmet: string[] = [];
  let undecided = false;
  for (const dependency of plan.dependencies) {
    const state = await stateOf(dependency, view);
    undecided ||= state === 'undecided';
    if (state !== dependency.compliance) unmet.push(`${dependency.kind ?? ''} ${dependency.name}`.trim());
  }
  if (unmet.length === 0) return undefined;
  const count = `${unmet.length} ${unmet.length === 1 ? 'is' : 'are'}`;
  const text = `Dependencies were not satisfied: ${count} still pending (${unmet.sort(compareNames).join(', ')})`;
  return {
    ...pending(text, plan.ignorePending),
    provisionalMs: undecided ? UNDECIDED_PATIENCE_MS : undefined,
  };
}

/** The Pending result of a template that comes after a tier which is not yet Compliant. */
export function unmetTiers(
  plan: TemplatePlan,
  { plans, results }: Pick<DependencyView, 'plans' | 'results'>,
): TemplateResult | undefined {
  const isDone = (result?: TemplateResult): boolean => result?.compliant === 'Compliant' && !result.underway;
  const open = plans.filter((other) => other.tier < plan.tier && !isDone(results.get(other)));
  if (open.length === 0) return undefined;
  const tier = Math.min(...open.map((other) => other.tier));
  const names = open.filter((other) => other.tier === tier).map(({ name }) => name);
  return pending(`Execution tier ${tier} is not yet Compliant (${names.join(', ')})`, plan.ignorePending);
}

async function stateOf(dependency: PolicyDependency, view: DependencyView): Promise<string | undefined> {
  const { apiVersion = '', kind = '', name } = dependency;
  const { store } = view.services;
  if (isKind(dependency, KINDS.Policy)) {
    const result = resultOf(name, view.services);
    return result === 'undecided' ? result : result?.compliant;
  }
  if (!isNative(dependency)) return liveState(dependency, view);

  const sibling = view.plans.find((plan) => plan.name === name && plan.definition.kind === kind);
  if (sibling) {
    const found = view.results.get(sibling);
    if (found?.provisionalMs) return 'undecided';
    return found?.held ? undefined : found?.compliant;
  }
  const object = store.get({ apiVersion, kind }, name);
  const owner = object && store.ownerOf(object);
  if (!owner) return dependencyState(apiVersion, object);
  const result = resultOf(owner, view.services);
  return result === 'undecided'
    ? result
    : result?.templates.find((template) => template.name === name)?.compliant;
}

function resultOf(
  policy: string,
  { deliveries, results }: DependencyServices,
): LastReleased | 'undecided' | undefined {
  const delivery = deliveries.get(policy);
  if (delivery?.unsettled) return 'undecided';
  return delivery?.assignment && delivery.state === 'InForce'
    ? results.visible(delivery.assignment)
    : undefined;
}

async function liveState(
  { apiVersion = '', kind = '', namespace, name }: PolicyDependency,
  { cluster, services }: DependencyView,
): Promise<string | undefined> {
  const { clusterName } = services.context;
  const isPolicyKind = groupOf(apiVersion) === POLICY_GROUP && kind.endsWith('Policy');
  try {
    const resource = await cluster.resolve(apiVersion, kind);
    const object =
      resource && (await cluster.get(resource, name, isPolicyKind ? clusterName : namespace || clusterName));
    return dependencyState(apiVersion, object);
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}
