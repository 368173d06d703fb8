import { runAgent, type AgentOptions } from '#agent';
import { parseDurationMs } from '#api';
import { gatewayUrlProblem } from '#protocol/gateway';
import { parseAddress } from '../../address.js';
import { CliError } from '../../errors.js';
import { requireLabelName } from '../../label-name.js';

export interface AgentFlags extends Omit<AgentOptions, 'listen' | 'hubKeyLifetimeMs'> {
  listen?: string;
  hubKeyLifetime: string;
}

export async function run({ listen, hubKeyLifetime, ...flags }: AgentFlags): Promise<void> {
  requireLabelName('--cluster-name', flags.clusterName);
  const problem = flags.hubUrl && gatewayUrlProblem(flags.hubUrl);
  if (problem) throw new CliError(`--hub-url ${problem}`);
  const hubKeyLifetimeMs = parseDurationMs(hubKeyLifetime) ?? 0;
  if (hubKeyLifetimeMs < 1000)
    throw new CliError(
      `--hub-key-lifetime must be a duration of 1s or more, such as 720h, not "${hubKeyLifetime}"`,
    );
  const stopping = new AbortController();
  process.once('SIGTERM', () => stopping.abort()).once('SIGINT', () => stopping.abort());
  try {
    await runAgent(
      { ...flags, hubKeyLifetimeMs, listen: listen ? parseAddress(listen) : undefined },
      stopping.signal,
    );
  } finally {
    stopping.abort();
    // A call to a server that has gone silent must not keep a stopped agent alive.
    setTimeout(() => process.exit(), 500).unref();
  }
}
