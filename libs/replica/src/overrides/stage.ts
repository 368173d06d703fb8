import { asDelivered, compareNames, matchesSelector, selectorProblem } from '#api';
import type { ManagedCluster, Policy, PolicyOverride } from '#api';
import { compiledOnce, CopyFault, located, within } from '../fault.js';
import type { Pass } from '../pass.js';
import { describeTemplate } from '../stage.js';
import type { ClusterStage, Definition } from '../stage.js';
import type { CopySource } from '../types.js';
import { Budget } from './budget.js';
import { describeObject, hidesObjects, mapObjects } from './objects.js';
import { compileRule } from './rule.js';
import type { Rule } from './rule.js';

const NAME = 'overrides';

interface Override {
  name: string;
  tier: number;
  selects: (cluster: ManagedCluster) => boolean;
  rule: () => Rule;
}

/** A root with those of the overrides that are for it, in the order in which they run. */
export function copySource(root: Policy, overrides: Iterable<PolicyOverride>): CopySource {
  const forRoot = [...overrides].filter(
    ({ metadata, spec }) =>
      metadata.namespace === root.metadata.namespace && (spec.policies?.includes(root.metadata.name) ?? true),
  );
  forRoot.sort((a, b) => tierOf(a) - tierOf(b) || compareNames(a.metadata.name, b.metadata.name));
  return { root: asDelivered(root), overrides: forRoot.map(asDelivered) };
}

export const overridesStage: ClusterStage = {
  name: NAME,
  priority: 300,
  scope: 'cluster',
  prepare(source) {
    const overrides = copySource(source.root, source.overrides).overrides.map(prepared);
    if (overrides.length === 0) return undefined;
    return {
      variantOf: (cluster) => overrides.map((override) => Number(override.selects(cluster))).join(''),
      async apply(definitions, pass) {
        const selected = overrides.filter((override) => override.selects(pass.inputs.cluster));
        if (selected.length === 0) return definitions;
        const run = { overrides: selected, pass, budget: new Budget() };
        const patched: Definition[] = [];
        for (const definition of definitions)
          patched.push(await patchTemplate(definition, patched.length, run));
        return patched;
      },
    };
  },
};

function tierOf({ spec }: PolicyOverride): number {
  return spec.executionTier ?? 0;
}

function prepared(override: PolicyOverride): Override {
  const { clusterSelector } = override.spec;
  // Nobody knows whom a malformed selector was meant for, so its fault shows on every cluster.
  const malformed = selectorProblem(clusterSelector) !== undefined;
  return {
    name: override.metadata.name,
    tier: tierOf(override),
    selects: (cluster) => malformed || matchesSelector(clusterSelector, cluster.metadata.labels),
    rule: compiledOnce(() => compileRule(override)),
  };
}

interface Run {
  overrides: readonly Override[];
  pass: Pass;
  budget: Budget;
}

interface Place {
  template: string;
  /** Goes into revisions, which a name cannot: that may hold a time or a random value. */
  position: string;
}

async function patchTemplate(definition: Definition, index: number, run: Run): Promise<Definition> {
  const template = describeTemplate(definition, index);
  try {
    if (hidesObjects(definition)) {
      const names = run.overrides.map(({ name }) => JSON.stringify(name)).join(', ');
      throw new CopyFault(
        `PolicyOverride ${names} cannot be applied: object-templates-raw holds managed templates, so its ` +
          "objects do not exist on the hub. Use object-templates, or leave this policy out of the override's spec.policies",
      );
    }
    let count = 0;
    return await mapObjects(definition, run.pass, (object) =>
      patchObject(object, { template, position: `${index}.${count++}` }, run),
    );
  } catch (error) {
    throw located(template, error);
  }
}

/** Every rule matches against what its tier was given, so no rule can trigger one in its own tier. */
async function patchObject(
  object: unknown,
  place: Place,
  { overrides, pass, budget }: Run,
): Promise<unknown> {
  let current = object;
  let tierInput = { tier: NaN, object };
  for (const { name, tier, rule } of overrides) {
    if (tier !== tierInput.tier) tierInput = { tier, object: current };
    const pause = pass.giveWay();
    if (pause) await pause;
    budget.beginRule();
    const before = current;
    current = within(`PolicyOverride ${JSON.stringify(name)} on ${describeObject(before)}`, () =>
      rule().matches(tierInput.object, budget) ? rule().patch(before, budget, pass) : before,
    );
    if (current === before) continue;
    pass.applied.push(`${place.position} ${rule().digest}`);
    const subject = `${describeObject(before)} in ${place.template}`;
    pass.inputs.trace?.({ stage: NAME, rule: { name, tier }, subject, before, after: current });
  }
  return current;
}
