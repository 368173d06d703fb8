import { isRecord, type PolicyTemplate } from '#api';
import { validate, type FieldPath } from '#api/schemas';

export interface TemplateIssue {
  /** From the template's `objectDefinition`. */
  path: FieldPath;
  message: string;
}

/** What the agent would refuse in a template. The Policy's own schema does not look inside one. */
export function templateIssues(templates: readonly PolicyTemplate[], index: number): TemplateIssue[] {
  const definition = templates[index]?.objectDefinition ?? {};
  const missing = ['apiVersion', 'kind'].find((key) => !definition[key]);
  if (missing) return [{ path: [missing], message: 'is required' }];

  const names = templates.map(({ objectDefinition: { metadata } }) =>
    isRecord(metadata) ? metadata.name : undefined,
  );
  const path = ['metadata', 'name'];
  if (!names[index]) return [{ path, message: 'is required' }];
  if (names.indexOf(names[index]) < index)
    return [{ path, message: 'is the name of an earlier template too; give each its own' }];
  const spec = isRecord(definition.spec) ? definition.spec : {};
  const informOnly =
    typeof spec.remediationAction === 'string' && /^informonly$/i.test(spec.remediationAction);
  return validate(
    informOnly ? { ...definition, spec: { ...spec, remediationAction: 'inform' } } : definition,
  );
}
