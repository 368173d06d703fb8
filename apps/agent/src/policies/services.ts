import type { Context } from '../context.js';
import type { HealthMonitors } from '../health/monitors.js';
import type { Reporter } from '../hub/reporter.js';
import type { Previewer } from '../preview/previewer.js';
import type { PruningServices } from '../pruning/retirement.js';
import type { Journals } from '../undo/journals.js';
import type { LocalCopies } from './local-copies.js';
import type { Results } from './results.js';

/** What a pass over a policy works with. */
export interface Services extends PruningServices {
  context: Context;
  copies: LocalCopies;
  health: HealthMonitors;
  journals: Journals;
  previewer: Previewer;
  reporter: Reporter;
  results: Results;
}
