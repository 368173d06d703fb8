import type { Command } from 'commander';
import { contextOption, examples, kubeconfigOption } from '../../options.js';
import type { UnjoinFlags } from './run.js';

export function register(program: Command): void {
  program
    .command('unjoin')
    .helpGroup('Run and install:')
    .summary('Take a cluster off the hub')
    .description("Revoke a cluster's credential and take it off the hub, leaving its workloads alone")
    .argument('<cluster>', "the cluster's name")
    .addOption(kubeconfigOption("the hub's kubeconfig (default: $KUBECONFIG, then ~/.kube/config)"))
    .addOption(contextOption())
    .option('--revoke-only', 'keep the ManagedCluster, with its labels and its replicas')
    .addHelpText('after', examples('tranche unjoin prod-1', 'tranche unjoin prod-1 --revoke-only'))
    .action(async (name: string, flags: UnjoinFlags) => (await import('./run.js')).run(name, flags));
}
