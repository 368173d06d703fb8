import { LIMITS, type ManagedCluster } from '#api';
import { loadCel, toCelValue } from '#api/cel';
import { Misconfigured } from '../misconfigured.js';
import type { AddOnScores } from '../scores.js';
import { createEnvironment } from './environment.js';
import { func, method } from './function.js';
import { rewriteOptionals } from './optionals.js';
import { checkNames, meterLoops } from './syntax-tree.js';

type Expression = (cluster: ManagedCluster, scores: AddOnScores) => boolean;

interface Evaluation {
  cluster: string;
  scores: AddOnScores;
  stepsLeft: number;
  readScores: boolean;
}

const VARIABLE = 'managedCluster';
const CACHE_SIZE = 256;
const cache = new Map<string, Expression>();

/** Compiles a test of one cluster. An error at run time, or a result that is not true, is a no. */
export function compileExpression(source: string, field: string): Expression {
  if (source.length > LIMITS.celCharacters) {
    throw new Misconfigured(field, `is longer than the limit of ${LIMITS.celCharacters} characters`);
  }
  try {
    const expression = cache.get(source) ?? compile(source);
    if (!cache.has(source) && cache.size >= CACHE_SIZE) cache.clear();
    cache.set(source, expression);
    return expression;
  } catch (error) {
    throw new Misconfigured(
      field,
      `does not compile: ${error instanceof Error ? error.message : String(error)}`,
    );
  }
}

function compile(source: string): Expression {
  const { parse, plan } = loadCel();
  let current: Evaluation;
  const env = createEnvironment([
    method('scores', ['map', 'string'], (_, resourceName) => {
      current.readScores = true;
      return toCelValue(current.scores.read(current.cluster, resourceName));
    }),
    func('@step', ['any'], (condition) => --current.stepsLeft >= 0 && condition),
  ]);
  const { expr } = parse(rewriteOptionals(source));
  checkNames(expr, env, [VARIABLE]);
  meterLoops(expr, '@step');
  const program = plan(env, expr);

  // Cached objects never change, so only the clusters that were replaced are evaluated again.
  const known = new WeakMap<ManagedCluster, boolean>();
  return (cluster, scores) => {
    const remembered = known.get(cluster);
    if (remembered !== undefined) return remembered;
    current = { cluster: cluster.metadata.name, scores, stepsLeft: LIMITS.celLoopSteps, readScores: false };
    const matches = program({ [VARIABLE]: toCelValue(cluster) }) === true && current.stepsLeft >= 0;
    if (!current.readScores) known.set(cluster, matches);
    return matches;
  };
}
