import { runAgent, type AgentOptions } from '#agent';
import { parseAddress } from '../../address.js';
import { CliError } from '../../errors.js';

export interface AgentFlags extends Omit<AgentOptions, 'listen'> {
  listen?: string;
}

export async function run({ listen, ...flags }: AgentFlags): Promise<void> {
  if (!/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(flags.clusterName)) {
    const rule = 'up to 63 lower-case letters, digits and dashes';
    throw new CliError(`--cluster-name must be a valid namespace name (${rule}), not "${flags.clusterName}"`);
  }
  const stopping = new AbortController();
  process.once('SIGTERM', () => stopping.abort()).once('SIGINT', () => stopping.abort());
  try {
    await runAgent({ ...flags, listen: listen ? parseAddress(listen) : undefined }, stopping.signal);
  } finally {
    stopping.abort();
    // A call to a server that has gone silent must not keep a stopped agent alive.
    setTimeout(() => process.exit(), 500).unref();
  }
}
