import { KINDS, LIMITS, parseReplicaName, replicaName } from '#api';
import type { Policy, PolicyDependency, PolicySpec, Resource } from '#api';
import type { FleetContext, FleetStage } from './stage.js';

/** Points dependencies at replicas, which are all that an agent sees. */
export const dependenciesStage: FleetStage = {
  name: 'dependencies',
  priority: 100,
  scope: 'fleet',
  apply(spec, context) {
    const resolve = (dependencies: PolicyDependency[]): PolicyDependency[] =>
      dependencies.flatMap((dependency) => onReplicas(dependency, context));
    const dependencies = resolve(spec.dependencies ?? []);
    if (context.after !== undefined) {
      dependencies.push(onReplica(context.root.metadata.namespace ?? '', context.after, 'Compliant'));
    }
    return {
      ...spec,
      ...((spec.dependencies || dependencies.length > 0) && { dependencies }),
      'policy-templates': spec['policy-templates'].map((template) =>
        template.extraDependencies
          ? { ...template, extraDependencies: resolve(template.extraDependencies) }
          : template,
      ),
    };
  },
};

/** A short list of sets can stand for millions of policies, so they are counted before they are written out. */
export function dependenciesProblem(
  root: Policy,
  setMembers: FleetContext['setMembers'],
): string | undefined {
  let count = 0;
  for (const dependency of dependenciesOf(root.spec)) {
    const namespace = dependency.namespace || (root.metadata.namespace ?? '');
    count += isOn(dependency, KINDS.PolicySet) ? (setMembers(namespace, dependency.name)?.length ?? 1) : 1;
  }
  if (count <= LIMITS.dependenciesPerPolicy) return undefined;
  return `the policy has ${count} dependencies, counting the members of sets, and at most ${LIMITS.dependenciesPerPolicy} are allowed; name each once, in spec.dependencies`;
}

function dependenciesOf(spec: PolicySpec): PolicyDependency[] {
  return [
    ...(spec.dependencies ?? []),
    ...spec['policy-templates'].flatMap((template) => template.extraDependencies ?? []),
  ];
}

function onReplicas(dependency: PolicyDependency, { root, setMembers }: FleetContext): PolicyDependency[] {
  const { name, compliance } = dependency;
  const namespace = dependency.namespace || (root.metadata.namespace ?? '');
  if (isOn(dependency, KINDS.PolicySet)) {
    // A missing set stays as it is, and so stays unmet.
    const members = setMembers(namespace, name);
    return members?.map((member) => onReplica(namespace, member, compliance)) ?? [dependency];
  }
  const namesReplica = !dependency.namespace && name.includes('.');
  return [
    isOn(dependency, KINDS.Policy) && !namesReplica ? onReplica(namespace, name, compliance) : dependency,
  ];
}

function onReplica(
  namespace: string,
  name: string,
  compliance: PolicyDependency['compliance'],
): PolicyDependency {
  const { apiVersion, kind } = KINDS.Policy;
  return { apiVersion, kind, name: replicaName(namespace, name), compliance };
}

function isOn(dependency: PolicyDependency, { apiVersion, kind }: Resource): boolean {
  return dependency.kind === kind && dependency.apiVersion === apiVersion;
}

/** The root Policies, as `namespace/name`, that a spec depends on once this stage has run. */
export function dependedOn(spec: PolicySpec): string[] {
  const roots = dependenciesOf(spec)
    .filter((dependency) => isOn(dependency, KINDS.Policy))
    .flatMap((dependency) => parseReplicaName(dependency.name) ?? []);
  return [...new Set(roots.map(({ namespace, name }) => `${namespace}/${name}`))];
}
