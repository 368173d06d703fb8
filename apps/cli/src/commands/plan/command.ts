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
import type { PlanOptions } from './options.js';

export function register(program: Command): void {
  program
    .command('plan')
    .helpGroup('Work with files:')
    .summary('Show the waves, and how far a bad change would get')
    .description(
      'Show the waves of a rollout, what a pull request changes, and how far a bad change would get',
    )
    .addOption(filenameOption('files or folders with policies, placements and clusters; - is standard input'))
    .addOption(recursiveOption())
    .option('-k, --kustomize <folder...>', 'folders to build with your kustomize')
    .option('--enable-alpha-plugins', 'let kustomize run plug-ins, such as the PolicyGenerator')
    .addOption(
      new Option(
        '--base <path...>',
        'the same files or folders before a change: show only what differs',
      ).conflicts(['fail', 'offline', 'timeline']),
    )
    .option('--strict', 'exit with 1 if there is an error, such as an unknown group or a faulty template')
    .option('--details', 'print every rollout in full, however many there are')
    .addOption(kubeconfigOption('take from this live hub what the files lack, changing nothing there'))
    .addOption(contextOption())
    .addOption(namespaceOption("the hub's namespace, or that of what -f holds where it names none"))
    .option('--fail <cluster...>', 'play the rollout with these clusters NonCompliant')
    .option('--offline <cluster...>', 'play the rollout with these clusters silent')
    .option('--timeline', 'play the rollout with nothing going wrong')
    .option('--start <time>', 'when the rollout starts, in RFC 3339 (default: now)')
    .addOption(outputOption().choices(['json', 'yaml', 'markdown']))
    .addHelpText('after', exitCodes('the plan is printed', 'with --strict, it has an error', 'bad input'))
    .addHelpText(
      'after',
      examples(
        'tranche plan -f policies/ -f clusters.yaml',
        'tranche plan -f policies/ -f clusters.yaml --fail canary-1',
        'tranche plan -k policies/ --base ../main/policies/ -f clusters.yaml --strict -o markdown',
        'kubectl get managedclusters -o yaml | tranche plan -f policies/ -f -',
        'tranche plan --kubeconfig hub.kubeconfig -n policies --offline stage-2',
      ),
    )
    .action(async (options: PlanOptions) => (await import('./run.js')).run(options));
}
