import { effectiveRemediation, isKind, isRecord, KINDS, type PolicySpec, type Remediation } from '#api';
import { hasTemplate } from '#templates';
import { isTemplated, objectTemplatesOf } from '#targeting';

/** An object that a policy's templates name, or one of those templates itself. */
export interface ManagedObject {
  /** Such as `Deployment shop/web`. */
  title: string;
  kind: string;
  /** The name of the template that it is in. Undefined for a template. */
  template?: string;
  remediation: Remediation;
  /** It must not exist. */
  forbidden: boolean;
  /** Its template's `pruneObjectBehavior`. */
  pruning: string;
  /** All that is said of it. */
  content: unknown;
}

export function managedObjects(spec: PolicySpec): ManagedObject[] {
  return spec['policy-templates'].flatMap((template) => {
    const { objectDefinition: definition } = template;
    const settings = isRecord(definition.spec) ? definition.spec : {};
    const { 'object-templates': listed, 'object-templates-raw': raw, ...rest } = settings;
    const shared = {
      remediation: effectiveRemediation(spec.remediationAction, template),
      pruning: typeof settings.pruneObjectBehavior === 'string' ? settings.pruneObjectBehavior : 'None',
    };
    const itself = nameOf(definition);
    const entries = objectTemplatesOf(definition).flatMap((entry) =>
      isRecord(entry) && isRecord(entry.objectDefinition)
        ? {
            ...nameOf(entry.objectDefinition),
            ...shared,
            template: itself.title,
            forbidden: String(entry.complianceType).toLowerCase() === 'mustnothave',
            content: entry,
          }
        : [],
    );
    // The entries of raw text with actions in it are not all that it says.
    const content = isKind(definition, KINDS.ConfigurationPolicy)
      ? { ...template, objectDefinition: rest, raw: hasTemplate(raw, 'managed') && raw }
      : template;
    return [{ ...itself, ...shared, forbidden: false, content }, ...entries];
  });
}

export function prunes({ template, remediation, forbidden, pruning }: ManagedObject): boolean {
  return template !== undefined && remediation === 'enforce' && !forbidden && pruning !== 'None';
}

function nameOf({ kind, metadata }: Record<string, unknown>): { title: string; kind: string } {
  const { name, namespace } = isRecord(metadata) ? metadata : ({} as Record<string, unknown>);
  const shown = (text: unknown): string =>
    typeof text !== 'string' ? '*' : isTemplated(text) ? '{{...}}' : text;
  return {
    kind: shown(kind),
    title: `${shown(kind)} ${namespace ? `${shown(namespace)}/` : ''}${shown(name)}`,
  };
}
