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
import type { CheckOptions } from './subjects.js';

export function register(program: Command): void {
  program
    .command('check')
    .helpGroup('Work with files:')
    .description('Evaluate policies, as inform, against files or a cluster')
    .addOption(
      filenameOption('files or folders with the policies; - is standard input').makeOptionMandatory(),
    )
    .addOption(
      new Option('--objects <path...>', "files or folders with the cluster's objects").conflicts([
        'kubeconfig',
        'context',
      ]),
    )
    .addOption(recursiveOption())
    .addOption(kubeconfigOption('evaluate against this live cluster, changing nothing there'))
    .addOption(contextOption())
    .option('--cluster <cluster>', 'the ManagedCluster to render hub templates and overrides for')
    .addOption(namespaceOption('the namespace of what -f holds, where it names none (default: default)'))
    .addOption(outputOption())
    .addHelpText('after', exitCodes('Compliant', 'NonCompliant or Pending', 'bad input, or no answer'))
    .addHelpText(
      'after',
      examples(
        'tranche check -f policy.yaml --objects manifests/',
        'kubectl get deployments -A -o yaml | tranche check -f policy.yaml --objects -',
        'tranche check -f policies/ -f clusters.yaml --cluster eu-1 --kubeconfig eu-1.kubeconfig',
      ),
    )
    .action(async (options: CheckOptions) => (await import('./run.js')).run(options));
}
