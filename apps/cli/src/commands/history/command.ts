import type { Command } from 'commander';
import { exportCommand } from '../../export-command.js';
import { examples } from '../../options.js';
import { nameArgument } from '../../steering/declare.js';
import type { HistoryOptions } from './audit.js';

export function register(program: Command): void {
  exportCommand(program, 'history')
    .description('Show past rollouts, and who ordered what')
    .addArgument(nameArgument().argOptional())
    .option(
      '--since <when>',
      'show the audit records from this duration ago, such as 720h, or from this time',
    )
    .option(
      '--annotation <key>',
      'give this annotation of the policy a column, such as its commit; may be repeated',
      (key: string, earlier: string[] = []) => [...earlier, key],
    )
    .addHelpText(
      'after',
      examples(
        'tranche history web -n policies',
        'tranche history -A --since 720h --annotation example.com/commit -o csv',
      ),
    )
    .action(async (name: string | undefined, options: HistoryOptions) =>
      (await import('./run.js')).run(name, options),
    );
}
