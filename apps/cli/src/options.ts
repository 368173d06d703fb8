import { Option, type Command } from 'commander';

export interface ConnectionOptions {
  kubeconfig?: string;
  context?: string;
}

export interface NamespaceOptions {
  namespace?: string;
}

/** How to reach the hub itself, for what the API server does not have. */
export interface RestOptions {
  restUrl?: string;
  restCaFile?: string;
  restToken?: string;
}

export interface OutputOptions {
  output?: 'json' | 'yaml';
}

export function kubeconfigOption(
  description = 'the kubeconfig to use (default: $KUBECONFIG, then ~/.kube/config)',
): Option {
  return new Option('--kubeconfig <file>', description);
}

export function contextOption(): Option {
  return new Option('--context <context>', "the kubeconfig's context to use (default: its current one)");
}

export function namespaceOption(description = "the namespace (default: the context's)"): Option {
  return new Option('-n, --namespace <namespace>', description);
}

export function outputOption(): Option {
  return new Option('-o, --output <format>', 'print data in place of text').choices(['json', 'yaml']);
}

/** For a command that reads replicas. */
export function withRestOptions(command: Command): Command {
  return command
    .option('--rest-url <url>', "the hub's REST API, which has the replicas of clusters that use a gateway")
    .option('--rest-ca-file <file>', "its CA (default: the system's)")
    .option(
      '--rest-token <token>',
      "a bearer token for it, best given as TRANCHE_REST_TOKEN (default: the kubeconfig's)",
    );
}

export function logLevelOption(): Option {
  return new Option('--log-level <level>', 'the least severe level to log')
    .choices(['debug', 'info', 'warn', 'error'])
    .default('info');
}

/** For `.addHelpText('after', ...)`, before the examples. The meanings are those of 0, 1 and so on. */
export function exitCodes(...meanings: string[]): string {
  return `\nExit codes:\n${meanings.map((meaning, code) => `  ${code}  ${meaning}`).join('\n')}`;
}

/** For `.addHelpText('after', ...)`. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}
