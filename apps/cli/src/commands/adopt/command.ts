import type { Command } from 'commander';
import { contextOption, examples, exitCodes, kubeconfigOption } from '../../options.js';
import type { AdoptFlags } from './run.js';

const EXIT_CODES = exitCodes(
  'every step is done',
  'a step is refused, since it could delete something',
  'bad input, or a server does not answer',
  'timed out; run it again to go on',
);

export function register(program: Command): void {
  program
    .command('adopt')
    .helpGroup('Run and install:')
    .summary('Take a cluster over from OCM')
    .description("Stop OCM's policy add-ons on a cluster, and keep all that they made")
    .argument('<cluster>', "the cluster's name")
    .addOption(kubeconfigOption("the hub's kubeconfig (default: $KUBECONFIG, then ~/.kube/config)"))
    .addOption(contextOption())
    .option('--cluster-kubeconfig <file>', 'the kubeconfig that leads to the cluster')
    .option('--cluster-context <context>', 'the context that leads to the cluster')
    .option('--back', "give the cluster back to OCM's add-ons, once Tranche's agent is uninstalled")
    .option('--dry-run', 'list the steps that are left, and change nothing')
    .option('--timeout <duration>', 'how long to wait for each step', '5m')
    .addHelpText('after', EXIT_CODES)
    .addHelpText(
      'after',
      examples(
        'tranche adopt prod-1 --context hub --cluster-context prod-1 --dry-run',
        'tranche adopt prod-1 --context hub --cluster-context prod-1',
        'tranche adopt prod-1 --context hub --cluster-context prod-1 --back',
      ),
    )
    .action(async (name: string, flags: AdoptFlags) => (await import('./run.js')).run(name, flags));
}
