import type { Command } from 'commander';
import { examples } from '../../options.js';
import { nameArgument, steeringCommand, type SteeringOptions } from '../../steering/declare.js';

export function register(program: Command): void {
  steeringCommand(program, 'revisions')
    .description('List the revisions that a rollback can go to, or show how two differ')
    .addArgument(nameArgument())
    .argument('[from]', 'a revision or its beginning, previous, or current')
    .argument('[to]', 'the same', 'current')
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
