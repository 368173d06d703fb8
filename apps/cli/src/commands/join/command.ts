import { Option, type Command } from 'commander';
import { contextOption, examples, kubeconfigOption } from '../../options.js';
import type { JoinFlags } from './request.js';

export function register(program: Command): void {
  program
    .command('join')
    .helpGroup('Run and install:')
    .summary('Register a cluster with the hub')
    .description('Register a cluster with the hub, and give its agent a credential')
    .argument('<cluster>', "the cluster's name, which is also that of its namespace on the hub")
    .addOption(kubeconfigOption("the hub's kubeconfig (default: $KUBECONFIG, then ~/.kube/config)"))
    .addOption(contextOption())
    .option(
      '-l, --label <key=value>',
      'label the cluster; may be repeated, or have commas between',
      (text: string, earlier: string[] = []) => [...earlier, ...text.split(',')],
    )
    .option('--cluster-set <set>', 'put the cluster in this ManagedClusterSet (default: default)')
    .option('--cluster-kubeconfig <file>', 'store the credential on the cluster that this leads to')
    .option('--cluster-context <context>', 'store the credential on the cluster of this context')
    .addOption(
      new Option(
        '--print <what>',
        "hub: the hub's objects, changing nothing; cluster: the credential as a Secret, " +
          'which is the default with no cluster to store it on; kubeconfig, or token with --gateway: the bare credential',
      )
        .choices(['hub', 'cluster', 'kubeconfig', 'token'])
        .conflicts(['clusterKubeconfig', 'clusterContext']),
    )
    .option('--agent-namespace <namespace>', "where the agent's chart is installed", 'tranche-agent')
    .option('--hub-server <url>', "the hub's API server as the agent reaches it (default: as you do)")
    .addOption(
      new Option(
        '--gateway <url>',
        "have the agent dial this gateway in place of the hub's API server",
      ).conflicts('hubServer'),
    )
    .option(
      '--hub-ca-file <file>',
      "that server's CA (default: your kubeconfig's, or for a gateway the system's)",
    )
    .option(
      '--token-ttl <duration>',
      'the life of each token, and so about how long the cluster may be offline; with --gateway, how long it has to join',
      '24h',
    )
    .addHelpText(
      'after',
      examples(
        'tranche join prod-1 --context hub --cluster-context prod-1 -l environment=prod',
        'tranche join prod-1 --cluster-set europe --print hub > hub/prod-1.yaml',
        'tranche join edge-1 --gateway wss://gateway.example.com --cluster-context edge-1',
        'tranche join prod-1 --print cluster | kubectl --context prod-1 apply -f -',
      ),
    )
    .action(async (name: string, flags: JoinFlags) => (await import('./run.js')).run(name, flags));
}
