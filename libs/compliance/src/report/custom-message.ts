import { ANNOTATIONS, isKind, KINDS, type ConfigurationPolicy, type KubeObject } from '#api';
import { compileText, TemplateError } from '#templates';
import type { Finding } from '../findings.js';
import { objectKey } from '../pruning.js';
import type { EvaluatedStatus } from '../status.js';

/** The message that `customMessage` makes of the default one, if the policy has one for this state. */
export function customise(
  defaultMessage: string,
  policy: ConfigurationPolicy,
  status: EvaluatedStatus,
  findings: readonly Finding[],
): string {
  const source = policy.spec.customMessage?.[status.compliant === 'Compliant' ? 'compliant' : 'noncompliant'];
  if (!source) return defaultMessage;
  try {
    const context = { DefaultMessage: defaultMessage, Policy: visiblePolicy(policy, status, findings) };
    const message = compileText(source).render(context, { now: () => Date.parse(status.lastEvaluated) });
    const prefix = `${status.compliant}; `;
    return message.startsWith(prefix) ? message : prefix + message;
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return `${defaultMessage} (failure processing the custom message: ${error.message})`;
  }
}

/** The policy with its related objects in full, less all that may hold a secret: a message goes to the hub. */
function visiblePolicy(
  policy: ConfigurationPolicy,
  status: EvaluatedStatus,
  findings: readonly Finding[],
): object {
  const objects = new Map<string, KubeObject>();
  for (const { live } of findings) if (live) objects.set(objectKey(live), live);
  for (const { live, sensitive } of findings) if (live && sensitive) objects.delete(objectKey(live));

  const { 'object-templates': entries, 'object-templates-raw': raw, ...spec } = policy.spec;
  const { [ANNOTATIONS.lastApplied]: lastApplied, ...annotations } = policy.metadata.annotations ?? {};
  return {
    ...policy,
    metadata: { ...policy.metadata, annotations },
    spec: {
      ...spec,
      ...(raw && !/\bSecret\b/.test(raw) && { 'object-templates-raw': raw }),
      ...(entries && {
        'object-templates': entries.map((entry) => ({
          ...entry,
          objectDefinition: withoutSecretData(entry.objectDefinition),
        })),
      }),
    },
    status: {
      ...status,
      relatedObjects: status.relatedObjects.map((row) => ({
        ...row,
        object: objects.get(objectKey(row.object)) ?? row.object,
      })),
    },
  };
}

function withoutSecretData(definition: Record<string, unknown> | undefined): object | undefined {
  if (!definition || !isKind(definition, KINDS.Secret)) return definition;
  const { data, stringData, ...rest } = definition;
  return rest;
}
