import type { OpenApiSchema } from '../crds/openapi.js';
import { isRecord } from '../json.js';
import { issue, quoted, suggesting, type FieldPath, type ValidationIssue } from './issue.js';
import { ruleIssues } from './rules.js';
import { fieldSchema } from './stored.js';

const TYPE_WORDS: Record<string, string> = {
  object: 'a map',
  array: 'a list',
  string: 'a string',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
  null: 'empty',
};

/** Checks a value against a structural schema, as an API server does under strict field validation. */
export function valueIssues(value: unknown, schema: OpenApiSchema, path: FieldPath): ValidationIssue[] {
  if (value === null && schema.nullable) return [];
  const wrongType = typeIssue(value, schema, path);
  if (wrongType) return [wrongType];

  let issues: ValidationIssue[] = [];
  if (Array.isArray(value)) issues = listIssues(value, schema, path);
  else if (isRecord(value)) issues = mapIssues(value, schema, path);
  else if (typeof value === 'string') issues = stringIssues(value, schema, path);
  else if (typeof value === 'number') issues = boundIssues(value, [schema.minimum, schema.maximum], path, '');
  // A rule may rely on the schema, and would only repeat a mistake that is already reported.
  return issues.length > 0 ? issues : ruleIssues(value, schema, path);
}

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return Number.isInteger(value) ? 'integer' : typeof value;
}

function typeIssue(value: unknown, schema: OpenApiSchema, path: FieldPath): ValidationIssue | undefined {
  const wanted = (schema.anyOf ?? [schema]).flatMap(({ type }) => type ?? []);
  const actual = typeOf(value);
  if (wanted.length === 0 || wanted.includes(actual)) return undefined;
  if (actual === 'integer' && wanted.includes('number')) return undefined;

  const isScalar = typeof value === 'number' || typeof value === 'boolean';
  const found = isScalar ? String(value) : TYPE_WORDS[actual];
  const remedy = isScalar && schema.type === 'string' && !schema.pattern ? '; put it in quotes' : '';
  return issue(
    'type',
    path,
    `must be ${wanted.map((type) => TYPE_WORDS[type]).join(' or ')}, not ${found}${remedy}`,
  );
}

function mapIssues(map: Record<string, unknown>, schema: OpenApiSchema, path: FieldPath): ValidationIssue[] {
  const issues = Object.entries(map).flatMap(([name, value]) => {
    const own = fieldSchema(schema, name);
    if (own) return valueIssues(value, own, [...path, name]);
    if (!schema.type || schema['x-kubernetes-preserve-unknown-fields']) return [];
    const unknown = issue('unknown-field', [...path, name], 'unknown field');
    return suggesting(unknown, name, Object.keys(schema.properties ?? {}));
  });
  const mistyped = (name: string): boolean =>
    issues.some((found) => found.suggestion === name && found.path.length === path.length + 1);
  const missing = (schema.required ?? []).filter((name) => !Object.hasOwn(map, name) && !mistyped(name));
  return [...issues, ...missing.map((name) => issue('required', [...path, name], 'is required'))];
}

function listIssues(list: unknown[], schema: OpenApiSchema, path: FieldPath): ValidationIssue[] {
  const wrongSize = boundIssues(
    list.length,
    [schema.minItems, schema.maxItems],
    path,
    'its number of items ',
  );
  if (wrongSize.length > 0) return wrongSize;
  const issues = list.flatMap((item, index) => valueIssues(item, schema.items ?? {}, [...path, index]));
  const keys = schema['x-kubernetes-list-map-keys'];
  if (!keys || issues.length > 0) return issues;

  const ids = list.map((item) => JSON.stringify(keys.map((key) => isRecord(item) && item[key])));
  const seen = new Set<string>();
  return ids.flatMap((id, index) =>
    seen.size === seen.add(id).size
      ? issue('value', [...path, index], `repeats an earlier ${keys.join(' and ')}`)
      : [],
  );
}

function stringIssues(text: string, schema: OpenApiSchema, path: FieldPath): ValidationIssue[] {
  // An empty string means "unset" wherever the server takes any string.
  const allowed = schema.enum?.map(String) ?? (text === '' ? undefined : schema.knownValues);
  if (allowed && !allowed.includes(text)) {
    return [suggesting(issue('value', path, `${quoted(text)} is not a valid value`), text, allowed)];
  }
  const wrongSize = boundIssues(text.length, [schema.minLength, schema.maxLength], path, 'its length ');
  if (wrongSize.length > 0) return wrongSize;
  if (schema.format === 'date-time' && !(/^\d{4}-\d\d-\d\dT/i.test(text) && Date.parse(text) > -Infinity)) {
    return [issue('value', path, `${quoted(text)} is not a time such as 2026-03-01T10:00:00Z`)];
  }
  if (schema.pattern && !new RegExp(schema.pattern).test(text)) {
    return [issue('value', path, `${quoted(text)} ${formOf(schema.pattern)}`)];
  }
  return [];
}

function formOf(pattern: string): string {
  if (pattern.includes('|ms|')) return 'is not a duration such as 90s or 1h30m';
  if (pattern.includes('%')) return 'is not a count or a percentage in range, such as 5 or 10%';
  return `must match ${pattern}`;
}

function boundIssues(
  amount: number,
  [least = -Infinity, most = Infinity]: (number | undefined)[],
  path: FieldPath,
  subject: string,
): ValidationIssue[] {
  if (amount >= least && amount <= most) return [];
  const bound = amount < least ? `at least ${least}` : `at most ${most}`;
  return [issue('value', path, `${subject}must be ${bound}, not ${amount}`)];
}
