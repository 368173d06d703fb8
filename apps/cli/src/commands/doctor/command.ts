import type { Command } from 'commander';
import {
  contextOption,
  examples,
  exitCodes,
  kubeconfigOption,
  outputOption,
  withRestOptions,
} from '../../options.js';
import type { DoctorFlags } from './examination.js';

export function register(program: Command): void {
  withRestOptions(program.command('doctor'))
    .helpGroup('Run and install:')
    .summary('Check an installation, and say how to mend it')
    .description(
      "Check the hub's CRDs, RBAC, Redis, database, gateways, heartbeats and clocks, and say how to mend them. It changes nothing.",
    )
    .addOption(kubeconfigOption("the hub's kubeconfig (default: $KUBECONFIG, then ~/.kube/config)"))
    .addOption(contextOption())
    .option('--hub-url <url>', 'ask the hub at this address whether it is ready, and for its time')
    .option('--hub-user <name>', "check this user's rights (default: the ServiceAccount of the chart's hub)")
    .option('--redis-url <url>', 'check this Redis')
    .option(
      '--redis-sentinels <urls>',
      'ask these Sentinels for the primary that --redis-url names; use commas',
    )
    .option('--redis-ca-file <file>', 'trust this CA for a rediss:// URL')
    .option('--database-url <url>', 'check this PostgreSQL, best given as TRANCHE_DATABASE_URL')
    .option('--gateway-url <url>', 'dial this gateway as an agent would')
    .option('--gateway-ca-file <file>', "its CA (default: the system's)")
    .addOption(outputOption())
    .addHelpText('after', exitCodes('no problem, warnings aside', 'a problem', 'bad input, or no answer'))
    .addHelpText(
      'after',
      examples('tranche doctor', 'tranche doctor --hub-url http://localhost:8080 -o json'),
    )
    .action(async (flags: DoctorFlags) => (await import('./run.js')).run(flags));
}
