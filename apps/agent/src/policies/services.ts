import type { Context } from '../context.js';
import type { Census } from '../pruning/claimants.js';
import type { Pruner } from '../pruning/pruner.js';
import type { EvaluatorTools } from '../templates/evaluator.js';
import type { Results } from './results.js';

/** What a pass over a policy works with. */
export interface Services extends Census {
  context: Context;
  tools: EvaluatorTools;
  pruner: Pruner;
  results: Results;
  /** Asks for a pass over a replica. */
  wake: (name: string) => void;
}
