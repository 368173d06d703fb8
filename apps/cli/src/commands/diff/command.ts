import type { Command } from 'commander';
import { examples, withRestOptions } from '../../options.js';
import { nameArgument, readingCommand } from '../../steering/declare.js';
import type { DiffOptions } from './run.js';

export function register(program: Command): void {
  withRestOptions(readingCommand(program, 'diff'))
    .summary('Show what a release would do to the waiting clusters')
    .description('Show what a release would do to the waiting clusters, identical diffs grouped')
    .addArgument(nameArgument())
    .option('--wave <wave>', 'only this group or wave')
    .option('--cluster <cluster>', 'only this cluster')
    .addHelpText('after', examples('tranche diff web -n policies', 'tranche diff policyset/base --wave prod'))
    .action(async (name: string, options: DiffOptions) => (await import('./run.js')).run(name, options));
}
