import { Option, type Command } from 'commander';
import { contextOption, examples, kubeconfigOption, logLevelOption } from '../../options.js';
import type { AgentFlags } from './run.js';

export function register(program: Command): void {
  program
    .command('agent')
    .helpGroup('Run and install:')
    .summary("Run a cluster's agent")
    .description("Run a cluster's agent, which enforces its policies and reports to the hub")
    .requiredOption('--cluster-name <cluster>', "the name of the cluster's ManagedCluster on the hub")
    .option('--hub-kubeconfig <file>', "how to reach the hub's API server")
    .option('--hub-context <context>', "that kubeconfig's context to use (default: its current one)")
    .option(
      '--hub-token-secret <name>',
      "renew the token from `tranche join`, and keep it in this Secret, in the pod's or the context's namespace",
    )
    .addOption(
      new Option('--hub-url <url>', "dial this gateway in place of the hub's API server").conflicts([
        'hubKubeconfig',
        'hubContext',
        'hubTokenSecret',
      ]),
    )
    .option('--join-token-file <file>', 'the token from `tranche join --gateway`, which is needed only once')
    .option('--hub-ca-file <file>', "the gateway's CA (default: the system's)")
    .option(
      '--hub-key-secret <name>',
      "keep the key for the gateway in this Secret, in the pod's or the context's namespace",
      'tranche-hub-key',
    )
    .option('--hub-key-lifetime <duration>', 'replace that key when it is this old', '720h')
    .addOption(
      kubeconfigOption(
        "the cluster's own kubeconfig (default: $KUBECONFIG, ~/.kube/config, then in-cluster)",
      ),
    )
    .addOption(contextOption())
    .option('--listen <host:port>', 'serve /healthz, /readyz and /metrics here (default: open no port)')
    .addOption(logLevelOption())
    .addHelpText(
      'after',
      examples(
        'tranche agent --cluster-name prod-1 --hub-kubeconfig hub.kubeconfig --kubeconfig prod-1.kubeconfig',
        'tranche agent --cluster-name edge-1 --hub-url wss://gateway.example.com --join-token-file token',
      ),
    )
    .action(async (flags: AgentFlags) => (await import('./run.js')).run(flags));
}
