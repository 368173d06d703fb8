import type { ManagedCluster } from '#api';
import { toCelValue } from '#api/cel';
import { Dialect, ExpressionError, method, type Meter, type Program } from '#cel';
import { Misconfigured } from './misconfigured.js';
import type { AddOnScores } from './scores.js';

type Expression = (cluster: ManagedCluster, scores: AddOnScores, meter: Meter) => boolean;
type Answers = WeakMap<ManagedCluster, { matches: boolean; steps: number }>;

/** Evaluation is synchronous, so `scores` can find its caller here. */
let current: { cluster: string; scores: AddOnScores; meter: Meter; readScores: boolean };

const dialect = new Dialect('managedCluster', [
  method('scores', ['map', 'string'], (_, resourceName) => {
    current.readScores = true;
    const scores = current.scores.read(current.cluster, resourceName);
    current.meter.spend(scores.length);
    return toCelValue(scores);
  }),
]);

/** Cached objects never change, so only the clusters that were replaced are evaluated again. */
const answers = new WeakMap<Program, Answers>();

/**
 * Compiles a test of one cluster. An error at run time, or a result that is not true, is a no. Running out of
 * steps throws `Misconfigured`: the answer is unknown, and a no would take the cluster's policies away.
 */
export function compileExpression(source: string, field: string): Expression {
  const expression = remembering(compile(source, field));
  return (cluster, scores, meter) => {
    const matches = expression(cluster, scores, meter);
    if (!meter.problem) return matches;
    throw new Misconfigured(field, `${meter.problem} on cluster ${cluster.metadata.name}; simplify it`);
  };
}

function compile(source: string, field: string): Program {
  try {
    return dialect.compile(source);
  } catch (error) {
    throw error instanceof ExpressionError ? new Misconfigured(field, error.message) : error;
  }
}

function remembering(program: Program): Expression {
  const known: Answers = answers.get(program) ?? new WeakMap();
  answers.set(program, known);
  return (cluster, scores, meter) => {
    const remembered = known.get(cluster);
    if (remembered) return meter.allows(remembered.steps) && remembered.matches;
    const before = meter.spent;
    current = { cluster: cluster.metadata.name, scores, meter, readScores: false };
    const matches = program(cluster, meter) === true;
    if (!current.readScores && !meter.problem) known.set(cluster, { matches, steps: meter.spent - before });
    return matches;
  };
}
