import type { CelEnv } from '@bufbuild/cel';
import { LIMITS, type ManagedCluster } from '#api';
import { loadCel, toCelValue } from '#api/cel';
import { Misconfigured } from '../misconfigured.js';
import type { AddOnScores } from '../scores.js';
import type { Meter } from './cost.js';
import { createEnvironment } from './environment.js';
import { method } from './function.js';
import { rewriteOptionals } from './optionals.js';
import { checkNames, meterLoops } from './syntax-tree.js';

type Expression = (cluster: ManagedCluster, scores: AddOnScores, meter: Meter) => boolean;

const VARIABLE = 'managedCluster';
const CACHE_SIZE = 1000;
/** The least recently used comes first. */
const cache = new Map<string, Expression>();

/** Evaluation is synchronous, so the functions of the one environment can find their caller here. */
let current: { cluster: string; scores: AddOnScores; meter: Meter; readScores: boolean };
let environment: CelEnv | undefined;

/**
 * Compiles a test of one cluster. An error at run time, or a result that is not true, is a no. Running out of
 * steps throws `Misconfigured`: the answer is unknown, and a no would take the cluster's policies away.
 */
export function compileExpression(source: string, field: string): Expression {
  const expression = compiled(source, field);
  return (cluster, scores, meter) => {
    const matches = expression(cluster, scores, meter);
    if (!meter.problem) return matches;
    throw new Misconfigured(field, `${meter.problem} on cluster ${cluster.metadata.name}; simplify it`);
  };
}

function compiled(source: string, field: string): Expression {
  if (source.length > LIMITS.celCharacters) {
    throw new Misconfigured(field, `is longer than the limit of ${LIMITS.celCharacters} characters`);
  }
  try {
    const expression = cache.get(source) ?? compile(source);
    cache.delete(source);
    cache.set(source, expression);
    if (cache.size > CACHE_SIZE) cache.delete(cache.keys().next().value ?? '');
    return expression;
  } catch (error) {
    throw new Misconfigured(
      field,
      `does not compile: ${error instanceof Error ? error.message : String(error)}`,
    );
  }
}

const readScores = method('scores', ['map', 'string'], (_, resourceName) => {
  current.readScores = true;
  const scores = current.scores.read(current.cluster, resourceName);
  current.meter.spend(scores.length);
  return toCelValue(scores);
});

/** Of showing a cluster to an expression. */
const SETUP_STEPS = 20;

function compile(source: string): Expression {
  const { parse, plan } = loadCel();
  environment ??= createEnvironment([readScores], () => current.meter);
  const { expr } = parse(rewriteOptionals(source));
  checkNames(expr, environment, [VARIABLE]);
  const nodes = meterLoops(expr);
  const program = plan(environment, expr);

  // Cached objects never change, so only the clusters that were replaced are evaluated again.
  const known = new WeakMap<ManagedCluster, { matches: boolean; steps: number }>();
  return (cluster, scores, meter) => {
    const remembered = known.get(cluster);
    if (remembered) return meter.allows(remembered.steps) && remembered.matches;
    const before = meter.spent;
    current = { cluster: cluster.metadata.name, scores, meter, readScores: false };
    const matches =
      meter.allows(SETUP_STEPS + nodes) && program({ [VARIABLE]: toCelValue(cluster) }) === true;
    if (!current.readScores && !meter.problem) known.set(cluster, { matches, steps: meter.spent - before });
    return matches;
  };
}
