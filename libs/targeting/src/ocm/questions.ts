// What the witness is asked, as Go templates for OCM's config-policy-controller. Each makes one look-up, so that all
// it compares is of one version of the object.
import { groupOf, isRecord, KINDS, LABELS, POLICY_GROUP, type HealthSettings } from '#api';
import type { PolicyTemplate } from '#api';
import { MARK_ANNOTATION, nameOf, WITNESS_LABEL, type Question } from '#protocol';
import { isTemplated, objectTemplatesOf } from '#protocol/named-objects';

/** The field in which a controller records the generation that its verdict is about. */
const JUDGED_GENERATION: Record<string, string | undefined> = {
  ConfigurationPolicy: 'lastEvaluatedGeneration',
  OperatorPolicy: 'observedGeneration',
};

const quote = (text: unknown): string => JSON.stringify(String(text));
const field = (path: string, fallback: string | number = 0): string =>
  `(dig ${path.split('.').map(quote).join(' ')} ${JSON.stringify(fallback)} $o)`;
const isCurrent = (name: string): string =>
  `(eq ${field(`status.${name}`, -1)} ${field('metadata.generation')})`;
const atLeast = (name: string, wanted: string): string => `(ge ${field(`status.${name}`)} ${wanted})`;
const WANTED = field('spec.replicas', 1);
const SCHEDULED = field('status.desiredNumberScheduled');
const ON_DELETE = `(eq ${field('spec.updateStrategy.type', '')} "OnDelete")`;
const NOT_PARTITIONED = `(sub ${WANTED} ${field('spec.updateStrategy.rollingUpdate.partition')})`;

/** The built-in rules of `libs/health`, as far as the workload itself shows. `$c` lists its conditions. */
const WORKLOADS: Record<string, { healthy: string; degraded?: string } | undefined> = {
  'apps/Deployment': {
    healthy: [
      isCurrent('observedGeneration'),
      atLeast('updatedReplicas', WANTED),
      atLeast('updatedReplicas', field('status.replicas')),
      atLeast('availableReplicas', WANTED),
    ].join(' '),
    degraded: `${isCurrent('observedGeneration')} (or (has "Progressing=False" $c) (has "ReplicaFailure=True" $c))`,
  },
  'apps/StatefulSet': {
    healthy: [
      isCurrent('observedGeneration'),
      `(or ${ON_DELETE} ${atLeast('updatedReplicas', NOT_PARTITIONED)})`,
      atLeast('availableReplicas', WANTED),
    ].join(' '),
  },
  'apps/DaemonSet': {
    healthy: [
      isCurrent('observedGeneration'),
      `(or ${ON_DELETE} ${atLeast('updatedNumberScheduled', SCHEDULED)})`,
      atLeast('numberAvailable', SCHEDULED),
    ].join(' '),
  },
  'batch/Job': {
    healthy: '(or (has "Complete=True" $c) (has "Suspended=True" $c))',
    degraded: '(has "Failed=True" $c)',
  },
};
const CONDITIONS =
  '{{ $c := list }}{{ range (dig "status" "conditions" (list) $o) }}' +
  '{{ $c = append $c (printf "%s=%s" .type .status) }}{{ end }}';

/** @param namespace Where OCM's agent keeps the templates, which is named after the cluster. */
export function aboutTemplate(template: PolicyTemplate, namespace: string, mark: string): Question {
  const { apiVersion, kind } = template.objectDefinition;
  const name = nameOf(template);
  const isMarked = `(eq (dig "metadata" "annotations" ${quote(MARK_ANNOTATION)} "" $o) ${quote(mark)})`;
  const generation = groupOf(String(apiVersion)) === POLICY_GROUP && JUDGED_GENERATION[String(kind)];
  const lookup = lookUpTemplate(template, namespace);
  if (!generation) return { role: 'Delivered', name, test: lookup + finding(isMarked) };
  const says = (state: string): string =>
    `${isMarked} ${isCurrent(generation)} (eq ${field('status.compliant', '')} ${quote(state)})`;
  return { role: 'Judged', name, test: lookup + finding(says('Compliant'), says('NonCompliant')) };
}

export function aboutAbsence(template: PolicyTemplate, namespace: string): Question {
  const test = lookUpTemplate(template, namespace) + finding('(not $o)');
  return { role: 'Absent', name: nameOf(template), test };
}

export function aboutEmptying(replica: string, namespace: string): Question {
  const { apiVersion, kind } = KINDS.ConfigurationPolicy;
  const lookup = lookUp(apiVersion, kind, namespace, '', `${LABELS.policy}=${replica},!${WITNESS_LABEL}`);
  return { role: 'Emptied', name: replica, test: lookup + finding('(not (dig "items" (list) $o))') };
}

/** One for each workload that the template names outright. A user's rule replaces the built-in one, and cannot run. */
export function aboutWorkloads(template: PolicyTemplate, { rules = [] }: HealthSettings = {}): Question[] {
  return objectTemplatesOf(template.objectDefinition).flatMap((entry) => {
    if (!isRecord(entry) || !isRecord(entry.objectDefinition)) return [];
    if (String(entry.complianceType).toLowerCase() === 'mustnothave') return [];
    const { apiVersion, kind, metadata } = entry.objectDefinition;
    const { name, namespace } = isRecord(metadata) ? metadata : ({} as Record<string, unknown>);
    if (!isLiteral(apiVersion) || !isLiteral(kind) || !isLiteral(name) || !isLiteral(namespace)) return [];
    const group = groupOf(apiVersion);
    const rule = WORKLOADS[`${group}/${kind}`];
    if (!rule || rules.some((own) => own.kind === kind && groupOf(own.apiVersion) === group)) return [];
    // The entry may stand under a condition that leaves it out here. One that is missing is NonCompliant anyway.
    const healthy = `(or (not $o) (and true ${rule.healthy}))`;
    const test = lookUp(`${group}/v1`, kind, namespace, name) + CONDITIONS + finding(healthy, rule.degraded);
    return { role: 'Healthy' as const, name: `${kind} ${namespace}/${name}`, test };
  });
}

function isLiteral(value: unknown): value is string {
  return typeof value === 'string' && value !== '' && !isTemplated(value);
}

function lookUpTemplate(template: PolicyTemplate, namespace: string): string {
  const { apiVersion, kind } = template.objectDefinition;
  const isClusterScoped = groupOf(String(apiVersion)).endsWith('.gatekeeper.sh');
  return lookUp(apiVersion, kind, isClusterScoped ? '' : namespace, nameOf(template));
}

function lookUp(...what: unknown[]): string {
  return `{{ $o := lookup ${what.map(quote).join(' ')} }}`;
}

/** Each argument is a list of conditions, all of which must hold. */
function finding(yes: string, failed = 'false'): string {
  return `{{ if and true ${yes} }}y{{ else if and true ${failed} }}f{{ else }}n{{ end }}`;
}
