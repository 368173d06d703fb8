import type { Command } from 'commander';
import { examples, logLevelOption } from '../../options.js';
import type { GatewayFlags } from './run.js';

export function register(program: Command): void {
  program
    .command('gateway')
    .helpGroup('Run and install:')
    .summary('Run a gateway for agents to dial')
    .description("Run a gateway, which serves agents from the hub's database and needs no API server")
    .requiredOption('--database-url <url>', "the hub's PostgreSQL")
    .option(
      '--listen <host:port>',
      'where agents connect; it also serves /livez and /readyz',
      '127.0.0.1:8443',
    )
    .option('--tls-cert-file <file>', 'serve TLS with this PEM certificate (default: end TLS in front of it)')
    .option('--tls-key-file <file>', "the certificate's key")
    .option('--max-connections <count>', 'send agents elsewhere past this many', '15000')
    .option('--metrics-listen <host:port>', 'serve metrics here (default: open no such port)')
    .addOption(logLevelOption())
    .addHelpText(
      'after',
      examples('tranche gateway --database-url postgres://db.example.com/fleet --listen :8443'),
    )
    .action(async (flags: GatewayFlags) => (await import('./run.js')).run(flags));
}
