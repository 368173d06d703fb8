import type { Command } from 'commander';
import { filenameOption, recursiveOption } from '../../file-options.js';
import { contextOption, examples, kubeconfigOption, namespaceOption, outputOption } from '../../options.js';
import type { PlanOptions } from './run.js';

export function register(program: Command): void {
  program
    .command('plan')
    .helpGroup('Work with files:')
    .description('show the waves of a rollout, and how far a bad change would get')
    .addOption(filenameOption('files or folders with policies, placements and clusters; - is standard input'))
    .addOption(recursiveOption())
    .addOption(kubeconfigOption('without -f: read this live hub, changing nothing there'))
    .addOption(contextOption())
    .addOption(namespaceOption("the hub's namespace, or that of what -f holds where it names none"))
    .option('--fail <cluster...>', 'play the rollout with these clusters NonCompliant')
    .option('--offline <cluster...>', 'play the rollout with these clusters silent')
    .option('--timeline', 'play the rollout with nothing going wrong')
    .option('--start <time>', 'when the played rollout starts, in RFC 3339 (default: now)')
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'tranche plan -f policies/ -f clusters.yaml',
        'tranche plan -f policies/ -f clusters.yaml --fail canary-1',
        'kubectl get managedclusters -o yaml | tranche plan -f policies/ -f -',
        'tranche plan --kubeconfig hub.kubeconfig -n policies --offline stage-2',
      ),
    )
    .action(async (options: PlanOptions) => (await import('./run.js')).run(options));
}
