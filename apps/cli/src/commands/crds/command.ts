import type { Command } from 'commander';
import { examples } from '../../options.js';

export function register(program: Command): void {
  program
    .command('crds')
    .helpGroup('Run and install:')
    .summary('Print every CRD as YAML')
    .description('Print every CRD, for the hub and managed clusters alike, as YAML')
    .option('--group <name...>', 'only those of these API groups')
    .addHelpText('after', examples('tranche crds | kubectl apply --server-side -f -'))
    .action(async (flags: { group?: string[] }) => (await import('./run.js')).run(flags));
}
