import {
  GATEKEEPER_CONSTRAINTS_GROUP,
  GATEKEEPER_TEMPLATES_GROUP,
  groupOf,
  type Compliance,
  type Unstructured,
} from '#api';
import { recordOf, recordsOf, textOf } from '../fields.js';
import type { TemplateResult } from './template-result.js';

type Fields = Record<string, unknown>;

/** The state of a template that another controller evaluates. A status counts only for its own generation. */
export function foreignResult(object: Unstructured): TemplateResult {
  const status = recordOf(object.status);
  if (!describesGeneration(status, object.metadata.generation)) return { messages: [] };
  switch (groupOf(object.apiVersion)) {
    case GATEKEEPER_TEMPLATES_GROUP:
      return constraintTemplateResult(object.metadata.name, status);
    case GATEKEEPER_CONSTRAINTS_GROUP:
      return constraintResult(status);
    default:
      return labelledResult(object, status);
  }
}

/** The state of any object as the target of a dependency. */
export function dependencyState(apiVersion: string, object: Unstructured | undefined): string | undefined {
  const group = groupOf(apiVersion);
  if (group === GATEKEEPER_TEMPLATES_GROUP) return object ? 'Compliant' : 'NonCompliant';
  const status = recordOf(object?.status);
  if (observedGenerations(status).some((observed) => observed !== object?.metadata.generation))
    return undefined;
  if (group === GATEKEEPER_CONSTRAINTS_GROUP) return constraintResult(status).compliant;
  return textOf(status.compliant) || undefined;
}

/** A status that names no generation is certain only while the object has had just one. */
function describesGeneration(status: Fields, generation: number | undefined): boolean {
  const observed = observedGenerations(status);
  return observed.length > 0 ? observed.every((each) => each === generation) : generation === 1;
}

function observedGenerations(status: Fields): number[] {
  const own = status.observedGeneration ?? status.lastEvaluatedGeneration;
  if (typeof own === 'number') return [own];
  // Of Gatekeeper's pods, the one that audits is the one that counts violations.
  const pods = recordsOf(status.byPod);
  const auditors = pods.filter(({ operations }) => Array.isArray(operations) && operations.includes('audit'));
  return [...(auditors.length > 0 ? auditors : pods), ...recordsOf(status.conditions)]
    .map(({ observedGeneration }) => observedGeneration)
    .filter((observed) => typeof observed === 'number');
}

function constraintTemplateResult(name: string, status: Fields): TemplateResult {
  const errors = recordsOf(status.byPod).flatMap((pod) =>
    recordsOf(pod.errors).map(({ message }) => textOf(message)),
  );
  if (errors.length > 0) {
    const text = `template-error; Gatekeeper refused ConstraintTemplate ${name}: ${[...new Set(errors)].join('; ')}`;
    return { ...verdict('NonCompliant', text), failed: true };
  }
  return status.created
    ? verdict('Compliant', `ConstraintTemplate ${name} was created successfully`)
    : { messages: [] };
}

function constraintResult({ totalViolations, violations }: Fields): TemplateResult {
  if (typeof totalViolations !== 'number') return { messages: [] };
  if (totalViolations === 0) return verdict('Compliant', 'The constraint has no violations');
  const texts = recordsOf(violations).map(({ enforcementAction, message, kind, namespace, name }) => {
    const subject = [namespace, name].map(textOf).filter(Boolean).join('/');
    return `${textOf(enforcementAction)} - ${textOf(message)} (on ${textOf(kind)} ${subject})`;
  });
  return verdict('NonCompliant', texts.join('; ') || `The constraint has ${totalViolations} violations`);
}

function labelledResult({ kind, metadata }: Unstructured, status: Fields): TemplateResult {
  const { compliant } = status;
  if (compliant !== 'Compliant' && compliant !== 'NonCompliant' && compliant !== 'Pending')
    return { messages: [] };
  const summary =
    recordsOf(status.conditions).find(({ type }) => type === 'Compliant') ?? recordsOf(status.history)[0];
  const text = textOf(summary?.message).replace(/^(Compliant|NonCompliant|Pending)[;,] /, '');
  return verdict(compliant, text || `${kind} ${metadata.name} is ${compliant}`);
}

function verdict(compliant: Compliance, text: string): TemplateResult {
  return { compliant, messages: [`${compliant}; ${text}`] };
}
