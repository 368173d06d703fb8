import type { CelInput, CelResult } from '@bufbuild/cel';
import { loadCel, loadCelExtensions, toCelValue } from '../cel.js';
import type { OpenApiSchema } from '../crds/openapi.js';
import { isRecord } from '../json.js';
import { issue, type FieldPath, type ValidationIssue } from './issue.js';

type Program = (bindings: { self: CelInput }) => CelResult;

const programs = new Map<string, Program>();

/** Runs a schema's own CEL rules, so that files and API servers refuse the same mistakes. */
export function ruleIssues(value: unknown, schema: OpenApiSchema, path: FieldPath): ValidationIssue[] {
  const rules = schema['x-kubernetes-validations'];
  if (!rules) return [];
  const self = toCelValue(isRecord(value) ? withEscapedNames(value) : value);
  return rules
    .filter(({ rule }) => compiled(rule)({ self }) === false)
    .map(({ message, fieldPath = '' }) =>
      issue('rule', [...path, ...fieldPath.split('.').slice(1)], message),
    );
}

function compiled(rule: string): Program {
  let program = programs.get(rule);
  if (!program) {
    const { celEnv, parse, plan } = loadCel();
    program = plan(celEnv({ funcs: loadCelExtensions().strings }), parse(rule));
    programs.set(rule, program);
  }
  return program;
}

function withEscapedNames(fields: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(fields).map(([name, field]) => [name.replaceAll('-', '__dash__'), field]),
  );
}
