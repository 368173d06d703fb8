import type { Command } from 'commander';
import { examples, exitCodes } from '../../options.js';
import { nameArgument, readingCommand } from '../../steering/declare.js';
import type { WaitOptions } from './run.js';

const EXIT_CODES = exitCodes(
  'the rollout of what the hub holds now has Succeeded',
  'it halted or was rolled back, or its strategy was refused',
  'bad input, or no right to read it',
  'timed out',
);

export function register(program: Command): void {
  readingCommand(program, 'wait')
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
