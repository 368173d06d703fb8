import type { Command } from 'commander';
import { examples } from '../../options.js';
import { readingCommand } from '../../steering/declare.js';
import type { ListOptions } from './run.js';

export function register(program: Command): void {
  readingCommand(program, 'list')
    .description('List rollouts, those that need a person first')
    .option('-A, --all-namespaces', 'list them in every namespace')
    .option('--needs-person', 'list only those that wait for someone to act')
    .addHelpText('after', examples('tranche list -n policies', 'tranche list -A --needs-person'))
    .action(async (options: ListOptions) => (await import('./run.js')).run(options));
}
