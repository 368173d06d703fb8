import type { Command } from 'commander';
import { examples, withRestOptions } from '../../options.js';
import { readingCommand } from '../../steering/declare.js';
import type { ExplainOptions } from './run.js';

export function register(program: Command): void {
  withRestOptions(readingCommand(program, 'explain'))
    .summary('Explain a policy, a cluster or a managed object')
    .description('Say what a policy waits for, why a cluster gets its policies, or what manages an object')
    .argument(
      '<what>',
      "on the hub, a Policy's name, policyset/<name> or cluster/<name>; on a managed cluster, <type>/<name>",
    )
    .option(
      '--object',
      'take <what> for an object on a managed cluster, even if its type is policy or cluster',
    )
    .addHelpText(
      'after',
      examples(
        'tranche explain web -n policies',
        'tranche explain cluster/prod-1',
        'tranche explain deployment/web -n shop --context prod-1',
      ),
    )
    .action(async (what: string, options: ExplainOptions) => (await import('./run.js')).run(what, options));
}
