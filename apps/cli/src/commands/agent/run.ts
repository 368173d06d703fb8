import { runAgent, type AgentOptions } from '#agent';
import { parseAddress } from '../../address.js';
import { requireLabelName } from '../../label-name.js';

export interface AgentFlags extends Omit<AgentOptions, 'listen'> {
  listen?: string;
}

export async function run({ listen, ...flags }: AgentFlags): Promise<void> {
  requireLabelName('--cluster-name', flags.clusterName);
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
