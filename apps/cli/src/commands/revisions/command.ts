import type { Command } from 'commander';
import { examples } from '../../options.js';
import { nameArgument, readingCommand, type SteeringOptions } from '../../steering/declare.js';

export function register(program: Command): void {
  readingCommand(program, 'revisions')
    .summary('List or compare the revisions that a rollback can go to')
    .description('List the revisions that a rollback can go to, or show how two differ')
    .addArgument(nameArgument())
    .argument('[from]', 'a revision or its beginning, previous, or current')
    .argument('[to]', 'the revision to compare it with', 'current')
    .addHelpText(
      'after',
      examples(
        'tranche revisions web -n policies',
        'tranche revisions web previous',
        'tranche revisions web 5d41402a 7b774eff',
      ),
    )
    .action(async (name: string, from: string | undefined, to: string, options: SteeringOptions) =>
      (await import('./run.js')).run(name, from === undefined ? undefined : { from, to }, options),
    );
}
