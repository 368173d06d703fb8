import type { Command } from 'commander';
import { examples } from '../../options.js';
import { nameArgument, steeringCommand } from '../../steering/declare.js';
import type { WaitOptions } from './run.js';

const EXIT_CODES = `
Exit codes:
  0  the rollout of what the hub holds now has Succeeded
  1  it halted or was rolled back, or its strategy was refused
  2  bad input, or no right to read it
  3  timed out`;

export function register(program: Command): void {
  steeringCommand(program, 'wait')
    .description('Wait until a rollout has Succeeded, or has stopped')
    .addArgument(nameArgument())
    .option('--timeout <duration>', 'give up after this long, such as 30m; 0 looks once (default: never)')
    .option(
      '--annotation <key=value>',
      'also wait until every cluster echoes this annotation of the policy; may be repeated',
      (pair: string, pairs: string[] = []) => [...pairs, pair],
    )
    .addHelpText('after', EXIT_CODES)
    .addHelpText(
      'after',
      examples(
        'tranche wait web -n policies --timeout 1h',
        'tranche wait policyset/base --annotation change-id=CHG-1042',
      ),
    )
    .action(async (name: string, options: WaitOptions) => (await import('./run.js')).run(name, options));
}
