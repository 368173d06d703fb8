import type { ManagedCluster, Policy, PolicySpec, PolicyTemplate } from '#api';
import { valueAt } from './json.js';
import type { Pass } from './pass.js';
import type { CopyRequest, CopySource, RenderEnvironment } from './types.js';

interface Declared {
  name: string;
  /** Lower runs first. */
  priority: number;
}

/** Never looks at the cluster and leaves each `objectDefinition` alone, so it runs once for the fleet. */
export interface FleetStage extends Declared {
  scope: 'fleet';
  apply(spec: PolicySpec, context: FleetContext): PolicySpec;
}

export interface FleetContext extends Omit<CopyRequest, 'cluster'> {
  root: Policy;
  setMembers: RenderEnvironment['setMembers'];
}

/** Changes only `objectDefinition`s. */
export interface ClusterStage extends Declared {
  scope: 'cluster';
  /** Undefined if the policy has no need of this stage. */
  prepare(source: CopySource): ClusterStep | undefined;
}

export interface ClusterStep {
  /** Tells apart clusters that the step treats differently for reasons that it does not read through the pass. */
  variantOf?(cluster: ManagedCluster): string;
  /** Returns a definition that it leaves alone as the same object. Throws `CopyFault`. */
  apply(
    definitions: readonly Definition[],
    pass: Pass,
  ): readonly Definition[] | Promise<readonly Definition[]>;
}

export type Stage = FleetStage | ClusterStage;
export type Definition = PolicyTemplate['objectDefinition'];

export function definitionsOf(spec: PolicySpec): Definition[] {
  return spec['policy-templates'].map((template) => template.objectDefinition);
}

export function withDefinitions(spec: PolicySpec, definitions: readonly Definition[]): PolicySpec {
  const templates = spec['policy-templates'].map((template, index) => ({
    ...template,
    objectDefinition: definitions[index] ?? template.objectDefinition,
  }));
  return { ...spec, 'policy-templates': templates };
}

/** Names a policy template in a message. */
export function describeTemplate(definition: Definition, index: number): string {
  const name = valueAt(definition, ['metadata', 'name']);
  return typeof name === 'string' ? `template ${JSON.stringify(name)}` : `policy-templates[${index}]`;
}
