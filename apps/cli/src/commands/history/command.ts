import type { Command } from 'commander';
import { examples } from '../../options.js';
import { nameArgument, steeringCommand, type SteeringOptions } from '../../steering/declare.js';

export function register(program: Command): void {
  steeringCommand(program, 'history')
    .description('Show past rollouts, and who ordered what')
    .addArgument(nameArgument())
    .addHelpText('after', examples('tranche history web -n policies', 'tranche history web -o json'))
    .action(async (name: string, options: SteeringOptions) => (await import('./run.js')).run(name, options));
}
