import { isRecord, selectorProblem, type LabelSelector, type SelectorRequirement } from '#api';
import { PolicyFault } from '../findings.js';

/**
 * Reads the selectors of a policy that no schema has checked, such as the output of `object-templates-raw`.
 * A misspelt or empty field would widen a selector to everything, so it is a fault.
 */
export class SelectorReader {
  constructor(
    private readonly reason: string,
    private readonly prefix: string,
  ) {}

  fail(problem: string): never {
    throw new PolicyFault(this.reason, `${this.prefix}: ${problem}`);
  }

  /** The fields of a map under their proper names. As in OCM, the case of a name does not matter. */
  fields<Name extends string>(value: unknown, names: readonly Name[]): Partial<Record<Name, unknown>> {
    if (!isRecord(value)) this.fail(`expected a map with ${names.join(' or ')}`);
    const fields: Partial<Record<Name, unknown>> = {};
    for (const [key, item] of Object.entries(value)) {
      const name = names.find((known) => known.toLowerCase() === key.toLowerCase());
      if (name === undefined) this.fail(`unknown field "${key}"; use ${names.join(', ')}`);
      fields[name] = item;
    }
    return fields;
  }

  string(value: unknown, name: string): string {
    return typeof value === 'string' ? value : this.fail(`${name} must be a string`);
  }

  list(value: unknown, name: string): unknown[] {
    return Array.isArray(value) ? value : this.fail(`${name} must be a list`);
  }

  strings(value: unknown, name: string): string[] {
    return this.list(value ?? [], name).map((item) => this.string(item, `each of ${name}`));
  }

  labelSelector(value: unknown): LabelSelector {
    const { matchLabels, matchExpressions } = this.fields(value, ['matchLabels', 'matchExpressions']);
    if ((matchLabels === null || matchExpressions === null) && (matchLabels ?? matchExpressions) == null) {
      this.fail('it has a field with no value; write {} to select everything');
    }
    const selector = {
      matchLabels: this.labels(matchLabels ?? {}),
      matchExpressions: this.list(matchExpressions ?? [], 'matchExpressions').map((item) =>
        this.requirement(item),
      ),
    };
    const problem = selectorProblem(selector);
    return problem ? this.fail(problem) : selector;
  }

  private labels(value: unknown): Record<string, string> {
    if (!isRecord(value)) this.fail('matchLabels must be a map');
    return Object.fromEntries(
      Object.keys(value).map((key) => [key, this.string(value[key], `label "${key}"`)]),
    );
  }

  private requirement(value: unknown): SelectorRequirement {
    const { key, operator, values } = this.fields(value, ['key', 'operator', 'values']);
    return {
      key: this.string(key, 'key'),
      operator: this.string(operator, 'operator'),
      values: this.strings(values, 'values'),
    };
  }
}
