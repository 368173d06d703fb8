import { Option, type Command } from 'commander';
import { filenameOption, recursiveOption } from '../../file-options.js';
import {
  contextOption,
  examples,
  exitCodes,
  kubeconfigOption,
  namespaceOption,
  outputOption,
} from '../../options.js';
import type { RenderOptions } from './run.js';

export function register(program: Command): void {
  program
    .command('render')
    .helpGroup('Work with files:')
    .summary("Print one cluster's copy of a policy")
    .description("Print one cluster's copy of a policy, and which stage and rule changed what")
    .argument('<name>', "a Policy's name, or policyset/<name> for each of its members")
    .addOption(new Option('--cluster <cluster>', 'the ManagedCluster').makeOptionMandatory())
    .addOption(filenameOption('files or folders to read in place of the hub; - is standard input'))
    .addOption(recursiveOption())
    .addOption(namespaceOption("the policy's namespace (default: the one in the files, or the context's)"))
    .addOption(kubeconfigOption())
    .addOption(contextOption())
    .addOption(outputOption())
    .addHelpText(
      'after',
      exitCodes('the copy is printed', 'a template or an override has a fault', 'bad input'),
    )
    .addHelpText(
      'after',
      examples(
        'tranche render web --cluster eu-1 -n policies',
        'tranche render web --cluster eu-1 -f examples/ examples/overrides/',
      ),
    )
    .action(async (name: string, options: RenderOptions) => (await import('./run.js')).run(name, options));
}
