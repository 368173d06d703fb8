import type { Command } from 'commander';
import { examples } from '../../options.js';
import { nameArgument, readingCommand } from '../../steering/declare.js';
import type { StatusOptions } from './run.js';

export function register(program: Command): void {
  readingCommand(program, 'status')
    .description('Show a rollout wave by wave, and what it waits for')
    .addArgument(nameArgument())
    .option('-w, --watch', 'keep it up to date until interrupted')
    .addHelpText('after', examples('tranche status web -n policies', 'tranche status policyset/base --watch'))
    .action(async (name: string, options: StatusOptions) => (await import('./run.js')).run(name, options));
}
