import type { Command } from 'commander';
import { examples, withRestOptions } from '../../options.js';
import { nameArgument, readingCommand } from '../../steering/declare.js';
import type { LeftoversOptions } from './run.js';

export function register(program: Command): void {
  withRestOptions(readingCommand(program, 'leftovers'))
    .summary('List what an undo left alone, and what to do about it')
    .description('List what an undo left alone on each cluster, and what to do about it')
    .addArgument(nameArgument())
    .option('--cluster <cluster>', 'only this cluster')
    .addHelpText('after', examples('tranche leftovers web -n policies'))
    .action(async (name: string, options: LeftoversOptions) => (await import('./run.js')).run(name, options));
}
