import { Option, type Command } from 'commander';
import { contextOption, examples, kubeconfigOption, logLevelOption } from '../../options.js';
import type { HubFlags } from './run.js';

export function register(program: Command): void {
  program
    .command('hub')
    .helpGroup('Run and install:')
    .description('Run the hub, which places policies and rolls them out')
    .addOption(
      kubeconfigOption("the hub's kubeconfig (default: $KUBECONFIG, ~/.kube/config, then in-cluster)"),
    )
    .addOption(contextOption())
    .option(
      '--listen <host:port>',
      'where to serve REST, health and metrics; port 0 picks one',
      '127.0.0.1:8080',
    )
    .option('--tls-cert-file <file>', 'serve HTTPS with this PEM certificate')
    .option('--tls-key-file <file>', "the certificate's key")
    .option('--redis-url <url>', 'share work among replicas through this Redis (default: one active hub)')
    .option(
      '--redis-sentinels <urls>',
      'ask these Sentinels for the primary that --redis-url names; use commas',
    )
    .option('--redis-ca-file <file>', 'trust this CA for a rediss:// URL')
    .option('--redis-prefix <text>', "start every Redis key with this (default: unique to the hub's cluster)")
    .option('--database-url <url>', 'keep the replicas of clusters that use a gateway in this PostgreSQL')
    .option(
      '--gateway-listen <host:port>',
      'also run a gateway here, with the same certificate (default: none)',
    )
    .option(
      '-n, --namespace <namespace>',
      "where to keep the hub's Lease (default: the context's or the pod's)",
    )
    .addOption(
      new Option('--placement <mode>', 'who writes PlacementDecisions: this hub, or another controller')
        .choices(['builtin', 'external'])
        .default('builtin'),
    )
    .option(
      '--removal-grace <duration>',
      'how long a cluster that leaves a placement keeps its policy',
      '10s',
    )
    .option(
      '--allow-host <host>',
      'let checks and webhooks call this HOST[:PORT] or *.DOMAIN; may be repeated, or have commas between (default: none)',
      (text: string, earlier: string[] = []) => [...earlier, ...text.split(/[\s,]+/).filter(Boolean)],
    )
    .option('--audit-days <days>', 'how long to keep the audit record of a past rollout', '400')
    .option('--audit-records <count>', 'how many of those to keep in each namespace', '5000')
    .option('--sweep-interval <duration>', 'how often to look at everything again', '5m')
    .option('--propagated-metrics', 'give policy_governance_info a series for each policy on each cluster')
    .addOption(logLevelOption())
    .addHelpText(
      'after',
      examples(
        'tranche hub --kubeconfig hub.kubeconfig',
        'TRANCHE_REDIS_URL=redis://redis:6379 tranche hub --listen 0.0.0.0:8080',
      ),
    )
    .action(async (flags: HubFlags) => (await import('./run.js')).run(flags));
}
