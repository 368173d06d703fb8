import { Argument, type Command } from 'commander';
import { examples, withRestOptions } from '../../options.js';
import { readingCommand } from '../../steering/declare.js';
import type { GetOptions } from './run.js';

export function register(program: Command): void {
  withRestOptions(readingCommand(program, 'get'))
    .summary('List replicas, also those that kubectl cannot see')
    .description("List the replicas of a namespace's policies, also on clusters that use a gateway")
    .addArgument(new Argument('<what>', 'what to list').choices(['replicas']))
    .argument('[policy]', 'only those of this Policy')
    .option('--cluster <cluster>', 'only this cluster')
    .option('-A, --all-namespaces', 'cover the policies of every namespace')
    .addHelpText(
      'after',
      examples(
        'tranche get replicas web -n policies',
        'tranche get replicas -A --cluster edge-1 --rest-url https://tranche.example.com -o yaml',
      ),
    )
    .action(async (_: string, policy: string | undefined, options: GetOptions) =>
      (await import('./run.js')).run(policy, options),
    );
}
