import {
  ANNOTATIONS,
  effectiveRemediation,
  isKind,
  isRecord,
  judgesHealth,
  KINDS,
  type PolicySpec,
} from '#api';
import { validate } from '#api/schemas';
import { BUILT_IN_KINDS, faultBeforeRendering } from '#compliance';
import { listOf, type Strategy } from '#planner';
import { isTemplated, objectTemplatesOf, type PolicyContent, type RolloutContent } from '#targeting';
import { checkTemplate, compileRaw, hasTemplate, TemplateError } from '#templates';
import { parseYaml, YamlError } from '#templates/yaml';
import { templateIssues, type TemplateIssue } from '../../template-issues.js';
import { error, warning, type Finding } from './findings.js';
import { managedObjects, prunes, type ManagedObject } from './managed-objects.js';

type Definition = Record<string, unknown>;

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'Job', 'Pod'];
const RAW = 'object-templates-raw';

/** What an agent would refuse in the copies, and what in them the strategy leaves unguarded. */
export async function templateFindings(
  { rollout, members }: RolloutContent,
  thorough: boolean,
): Promise<Finding[]> {
  const found: Finding[] = [];
  for (const [policy, content] of members) {
    const faults = new Set<string>();
    const unpinned = new Set<string>();
    const objects = new Map<string, ManagedObject>();
    for await (const spec of distinctSpecs(content, thorough)) {
      for (const fault of faultsOf(spec)) faults.add(fault);
      for (const name of rollout.strategy.type === 'All' ? [] : unpinnedOperators(spec)) unpinned.add(name);
      for (const object of content.copies.size > 0 ? managedObjects(spec) : [])
        if (object.remediation === 'enforce' && !object.forbidden) objects.set(object.title, object);
    }
    found.push(
      ...[...faults].map((fault) => error('InvalidTemplate', `Policy ${policy}: ${fault}`)),
      ...[...unpinned].map((name) =>
        warning(
          'UngatedUpgrades',
          `OperatorPolicy ${name} lets OLM upgrade every cluster as soon as its catalog changes, with no waves. List the allowed versions in spec.versions`,
        ),
      ),
      ...unguarded([...objects.values()], rollout.strategy),
    );
  }
  return found;
}

/** With no cluster to render for, the root stands in if it needs no rendering. */
async function* distinctSpecs(
  { copies, source }: PolicyContent,
  thorough: boolean,
): AsyncGenerator<PolicySpec> {
  if (copies.size === 0 && !hasTemplate(source.root.spec, 'hub')) yield source.root.spec;
  const seen = new Set<string>();
  for (const copy of copies.values()) {
    // Those that inform come first by chance, and say nothing of what the others enforce.
    const key = thorough ? copy.revision : String(copy.enforces);
    if (copy.error || seen.has(key)) continue;
    seen.add(key);
    yield (await copy.content()).spec;
  }
}

function unguarded(enforced: readonly ManagedObject[], strategy: Strategy): Finding[] {
  const titles = (test: (object: ManagedObject) => boolean): string[] =>
    enforced.filter(test).map(({ title }) => title);
  const workloads = judgesHealth(strategy.written) ? [] : titles(({ kind }) => WORKLOADS.includes(kind));
  const pruned = strategy.stagedRemoval ? [] : titles(prunes);
  const found: Finding[] = [];
  if (workloads.length > 0) {
    const message = `Health is off: ${listOf(workloads)} would pass though it does not run. Set rolloutStrategy.health.mode: Workloads`;
    found.push(warning('HealthOff', message));
  }
  if (pruned.length > 0) {
    const message = `Removing the policy would prune ${listOf(pruned)} on every cluster at once. Give it waves, and rolloutStrategy.removal: Staged`;
    found.push(warning('ImmediateRemoval', message));
  }
  return found;
}

function unpinnedOperators({ remediationAction, 'policy-templates': templates }: PolicySpec): string[] {
  return templates.flatMap((template) => {
    const { objectDefinition: definition } = template;
    const { spec, metadata } = definition;
    if (!isKind(definition, KINDS.OperatorPolicy) || !isRecord(spec) || !isRecord(metadata)) return [];
    const isPinned = Array.isArray(spec.versions) && /[^\s,]/.test(spec.versions.join());
    const upgrades = spec.complianceType === 'musthave' && spec.upgradeApproval === 'Automatic';
    return upgrades && !isPinned && effectiveRemediation(remediationAction, template) === 'enforce'
      ? String(metadata.name)
      : [];
  });
}

function faultsOf({ 'policy-templates': templates }: PolicySpec): string[] {
  return templates.flatMap(({ objectDefinition: definition }, index) =>
    [...templateIssues(templates, index), ...kindIssues(definition), ...contentIssues(definition)].map(
      ({ path, message }) => {
        const field = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
        return `spec.policy-templates[${index}].objectDefinition${field}: ${message}`;
      },
    ),
  );
}

function kindIssues(definition: Definition): TemplateIssue[] {
  return BUILT_IN_KINDS.some((resource) => isKind(definition, resource))
    ? [{ path: ['kind'], message: 'is not a kind of policy; put the object in a ConfigurationPolicy' }]
    : [];
}

function contentIssues(definition: Definition): TemplateIssue[] {
  const { spec, metadata } = definition;
  if (!isRecord(spec)) return [];
  const annotations = isRecord(metadata) && isRecord(metadata.annotations) ? metadata.annotations : {};
  const runsTemplates = !/^(true|t|1)$/i.test(String(annotations[ANNOTATIONS.disableTemplates]));
  if (isKind(definition, KINDS.OperatorPolicy)) return operatorIssues(spec, runsTemplates);
  if (!isKind(definition, KINDS.ConfigurationPolicy)) return [];
  const raw = spec[RAW];
  if (typeof raw === 'string')
    return rawIssues(definition, raw, runsTemplates && hasTemplate(raw, 'managed'));
  return (runsTemplates ? objectTemplatesOf(definition) : []).flatMap((entry, index) => {
    const object = isRecord(entry) ? entry.objectDefinition : undefined;
    const fault = isRecord(object) && hasTemplate(object, 'managed') && checkTemplate(object, 'managed');
    return fault ? { path: ['spec', 'object-templates', index], message: fault.message } : [];
  });
}

/** Text with actions takes its shape on a cluster, so here only the words that it spells out can be judged. */
function operatorIssues(spec: Definition, runsTemplates: boolean): TemplateIssue[] {
  const message = faultBeforeRendering(spec);
  if (message) return [{ path: ['spec'], message }];
  return (runsTemplates ? ['versions', 'subscription', 'operatorGroup'] : []).flatMap((field) => {
    const fault = hasTemplate(spec[field], 'managed') ? checkTemplate(spec[field], 'managed') : undefined;
    return fault ? { path: ['spec', field], message: fault.message } : [];
  });
}

function rawIssues(definition: Definition, raw: string, hasActions: boolean): TemplateIssue[] {
  try {
    if (hasActions) compileRaw(raw);
    else parseYaml(raw);
  } catch (fault) {
    if (!(fault instanceof TemplateError || fault instanceof YamlError)) throw fault;
    return [{ path: ['spec', RAW], message: fault.message }];
  }
  const entries = objectTemplatesOf(definition);
  return validate({ ...definition, spec: { 'object-templates': entries } })
    .filter(
      ({ path: [, field], code, message }) =>
        field === 'object-templates' && code === 'value' && !isTemplated(message),
    )
    .map(({ path, message }) => ({ path: ['spec', RAW, ...path.slice(2)], message }));
}
