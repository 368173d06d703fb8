import { LABELS, parseDurationMs } from '#api';
import { gatewayUrlProblem } from '#protocol/gateway';
import { CliError } from '../../errors.js';
import { requireLabelName } from '../../label-name.js';
import type { ConnectionOptions } from '../../options.js';

export interface JoinFlags extends ConnectionOptions {
  label?: string[];
  clusterSet?: string;
  clusterKubeconfig?: string;
  clusterContext?: string;
  print?: 'hub' | 'cluster' | 'kubeconfig' | 'token';
  agentNamespace: string;
  gateway?: string;
  hubServer?: string;
  hubCaFile?: string;
  tokenTtl: string;
}

export interface JoinRequest {
  name: string;
  labels: Record<string, string>;
  lifetimeSeconds: number;
}

/** Kubernetes issues no shorter token. */
const MIN_LIFETIME_SECONDS = 600;
/** The hub's admission policy lets an agent renew for no longer. */
const MAX_LIFETIME_SECONDS = 30 * 86_400;
const WORD = '[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?';
const LABEL = new RegExp(`^((?:[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?/)?${WORD})=(${WORD})?$`);

/** Refuses bad input before anything is written. */
export function joinRequest(name: string, flags: JoinFlags): JoinRequest {
  requireLabelName("a cluster's name", name);
  requireLabelName('--agent-namespace', flags.agentNamespace);
  if (name === 'default' || name.startsWith('kube-')) {
    throw new CliError(`a cluster cannot be named "${name}": that namespace is reserved for Kubernetes`);
  }
  const problem = flags.gateway !== undefined && gatewayUrlProblem(flags.gateway);
  if (problem) throw new CliError(`--gateway ${problem}`);
  if (flags.gateway && flags.print === 'kubeconfig')
    throw new CliError('an agent that uses --gateway has no kubeconfig: use --print token');
  if (!flags.gateway && flags.print === 'token') throw new CliError('--print token needs --gateway');
  const set = flags.clusterSet === undefined ? [] : [`${LABELS.clusterSet}=${flags.clusterSet}`];
  const labels = Object.fromEntries([...(flags.label ?? []), ...set].map(parseLabel));
  const lifetimeSeconds = Math.round((parseDurationMs(flags.tokenTtl) ?? 0) / 1000);
  if (lifetimeSeconds < MIN_LIFETIME_SECONDS || lifetimeSeconds > MAX_LIFETIME_SECONDS) {
    throw new CliError(
      `--token-ttl must be a duration from 10m to 720h, such as 72h, not "${flags.tokenTtl}"`,
    );
  }
  return { name, labels, lifetimeSeconds };
}

function parseLabel(text: string): [string, string] {
  const [, key, value = ''] = LABEL.exec(text.trim()) ?? [];
  if (key) return [key, value];
  throw new CliError(
    `"${text}" is not a label: write key=value, each up to 63 letters, digits, "-", "_" and "."`,
  );
}
