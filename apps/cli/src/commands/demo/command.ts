import type { Command } from 'commander';
import { examples } from '../../options.js';
import type { DemoOptions } from './run.js';

export function register(program: Command): void {
  program
    .command('demo')
    .helpGroup('Run and install:')
    .summary('Watch a good change roll out, and a bad one halt')
    .description(
      'Start a hub and three clusters on real local API servers. A good change goes through canary, ' +
        'stage and prod; then an image that cannot be pulled halts at the canary. Exits 0 only if all of that happened.',
    )
    .option('--keep', 'leave everything up afterwards, and print the kubeconfigs and a dashboard link')
    .addHelpText('after', examples('tranche demo', 'tranche demo --keep'))
    .action(async (options: DemoOptions) => (await import('./run.js')).run(options));
}
