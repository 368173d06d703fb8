import type { Command } from 'commander';
import { exportCommand, type ExportOptions } from '../../export-command.js';
import { examples, withRestOptions } from '../../options.js';

export function register(program: Command): void {
  withRestOptions(exportCommand(program, 'compliance'))
    .description("Export every cluster's verdict on every policy")
    .addHelpText('after', examples('tranche compliance -n policies', 'tranche compliance -A -o csv'))
    .action(async (options: ExportOptions) => (await import('./run.js')).run(options));
}
