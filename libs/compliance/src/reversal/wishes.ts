import type { ConfigurationPolicy, KubeObject } from '#api';
import { matches, mergeObject } from '../comparison/objects.js';
import type { Demand } from '../demands.js';
import { readEntries } from '../entries.js';
import type { EvaluationOptions } from '../evaluation.js';
import { PolicyFault } from '../findings.js';
import { isRefusal, type ClusterReader } from '../port.js';
import { Precedents } from '../precedents.js';
import { Renderer } from '../rendering.js';
import { findTargets } from '../targets/find.js';
import { concerns } from '../targets/target.js';

/** All that a policy asks of named objects. `isWhole` is false if an entry could not be rendered. */
export async function demandsOf(
  policy: ConfigurationPolicy,
  reader: ClusterReader,
  options: EvaluationOptions,
): Promise<{ demands: Demand[]; isWhole: boolean }> {
  const faults: unknown[] = [];
  const noted = (error: unknown): undefined => {
    if (!(error instanceof PolicyFault) && !isRefusal(error)) throw error;
    faults.push(error);
  };
  const renderer = new Renderer(policy, reader, options);
  const precedents = new Precedents(options.precedents ?? [], true);
  const demands: Demand[] = [];
  for (const entry of (await readEntries(policy, renderer).catch(noted)) ?? []) {
    const found = await findTargets(policy, entry, reader, renderer).catch(noted);
    if (!found || !('targets' in found)) continue;
    const named = found.targets.filter((target) => target.name && concerns(found.scope, target));
    demands.push(...named.map((target) => precedents.applyTo(target)));
  }
  return { demands, isWhole: faults.length === 0 };
}

export function isMet(demand: Demand, object: KubeObject): boolean {
  return matches(demand, object, 'nothing');
}

/** The object as enforcing would leave it. */
export function withDemands(demands: readonly Demand[], object: KubeObject): KubeObject {
  return demands.reduce((at, demand) => (isMet(demand, at) ? at : mergeObject(demand, at)), object);
}
