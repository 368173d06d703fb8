// Revisions are stored on replicas. A change to any recipe here would start a rollout of every policy
// at the next upgrade, so revision.test.ts pins them. Give a new field no effect at its default.
import { digest } from '#api';
import type { Policy, PolicyDependency, PolicySpec } from '#api';
import { usesHubTemplates } from './hub-templates/stage.js';

/** The root's own part of every revision. */
export function sourceDigest(root: Policy): string {
  return baseRevision(root, root.spec);
}

/** The revision of a copy whose templates are the root's. `spec` has been through the fleet's stages. */
export function baseRevision(root: Policy, spec: PolicySpec): string {
  return digest({
    uid: root.metadata.uid ?? '',
    remediation: spec.remediationAction?.toLowerCase(),
    hubTemplates: usesHubTemplates(root) || undefined,
    dependencies: essentials(spec.dependencies),
    templates: spec['policy-templates'].map((template) => ({
      definition: template.objectDefinition,
      dependencies: essentials(template.extraDependencies),
      ignorePending: template.ignorePending || undefined,
      tier: template.executionTier || undefined,
    })),
  });
}

/** `difference` stands for what templates and overrides made of the base. */
export function revisionOf(base: string, difference: string | undefined): string {
  return difference === undefined ? base : digest([base, difference]);
}

function essentials(dependencies: PolicyDependency[] = []): string[][] | undefined {
  if (dependencies.length === 0) return undefined;
  return dependencies.map(({ apiVersion = '', kind = '', namespace = '', name, compliance }) => [
    apiVersion,
    kind,
    namespace,
    name,
    compliance,
  ]);
}
