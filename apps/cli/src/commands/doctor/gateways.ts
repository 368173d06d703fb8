import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { TLSSocket } from 'node:tls';
import { WebSocket } from 'ws';
import { routeAgent } from '#agent/gateway/route';
import { KINDS, type ManagedCluster } from '#api';
import { listOf, plural } from '#planner/words';
import { MEMBERSHIP, readMembership, SUBPROTOCOL, usesGateway } from '#protocol/gateway';
import { CliError } from '../../errors.js';
import { ifAllowed } from '../../live-objects.js';
import { orElse, type Deployment, type Examination, type Finding } from './examination.js';

const TIMEOUT_MS = 20_000;
const EXPIRY_WARNING_MS = 7 * 86_400_000;

export async function checkGateways(examination: Examination): Promise<Finding[]> {
  const { clusters, flags, nowMs } = examination;
  const accepted = await clusters();
  const memberships = judgeMemberships(accepted, nowMs());
  const servers = await checkDeployment(examination);
  if (flags.gatewayUrl) servers.push(await dial(flags.gatewayUrl, flags.gatewayCaFile, nowMs()));
  else if (servers.length === 0 && accepted.some(usesGateway)) {
    const remedy = 'Give its address with --gateway-url.';
    servers.push({ status: 'skipped', message: 'Found no gateway from the chart.', remedy });
  }
  return orElse([...servers, ...memberships], 'No cluster uses one.');
}

/** The clusters that no gateway would let in, by their annotations. */
export function judgeMemberships(clusters: readonly ManagedCluster[], nowMs: number): Finding[] {
  const namesOf = (test: (cluster: ManagedCluster) => boolean): string[] =>
    clusters.filter(test).map(({ metadata }) => metadata.name);
  // A move back erases all three.
  const astray = namesOf(
    (cluster) =>
      !usesGateway(cluster) && Object.values(MEMBERSHIP).some((key) => cluster.metadata.annotations?.[key]),
  );
  const shutOut = namesOf((cluster) => {
    const { key, token } = readMembership(cluster);
    return usesGateway(cluster) && !key && (token?.untilMs ?? 0) <= nowMs;
  });
  const findings: (Finding | false)[] = [
    astray.length > 0 && {
      status: 'problem',
      message: `${MEMBERSHIP.transport} is erased or mistyped on ${listOf(astray)}, so gateways refuse the agent there.`,
      remedy: `Set it again: kubectl annotate managedcluster NAME --overwrite ${MEMBERSHIP.transport}=gateway`,
    },
    shutOut.length > 0 && {
      status: 'problem',
      message: `There is no key for ${listOf(shutOut)}, and no join token that is still good.`,
      remedy: 'Run tranche join --gateway for each. If a GitOps tool erased the annotations, stop it first.',
    },
  ];
  return findings.filter((finding) => finding !== false);
}

async function checkDeployment({ client }: Examination): Promise<Finding[]> {
  const labelSelector = 'app.kubernetes.io/name=tranche-gateway';
  const [found] = (await ifAllowed(client.list<Deployment>(KINDS.Deployment, { labelSelector }))) ?? [];
  if (!found) return [];
  const ready = found.status?.readyReplicas ?? 0;
  const { namespace } = found.metadata;
  if (ready > 0) return [{ status: 'ok', message: `Ready replicas in ${namespace}: ${ready}.` }];
  const remedy = `Its log says why: kubectl -n ${namespace} logs deployment/tranche-gateway`;
  return [{ status: 'problem', message: 'No replica is ready.', remedy }];
}

/** Opens a socket as an agent would, which also tries whatever stands in front. It says no hello. */
async function dial(url: string, caFile: string | undefined, nowMs: number): Promise<Finding> {
  if (!/^wss?:\/\//.test(url) || !URL.canParse(url))
    throw new CliError('--gateway-url must be a URL like wss://gateway.example.com');
  const options = {
    ca: caFile && readFileSync(caFile),
    agent: routeAgent(url),
    handshakeTimeout: TIMEOUT_MS,
  };
  const socket = new WebSocket(url, SUBPROTOCOL, options);
  let leftMs = Infinity;
  socket.once('upgrade', ({ socket: line }: IncomingMessage) => {
    if (line instanceof TLSSocket) leftMs = Date.parse(line.getPeerCertificate().valid_to) - nowMs;
  });
  try {
    await once(socket, 'open');
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    const remedy = message.endsWith(' 503')
      ? 'It is full, or waits for its database. Its log says which.'
      : 'Check the address, --gateway-ca-file, and that what stands in front passes WebSocket upgrades.';
    return { status: 'problem', message: `No agent can connect to ${url}: ${message || code}`, remedy };
  }
  socket.terminate();
  if (leftMs > EXPIRY_WARNING_MS) return { status: 'ok', message: `${url} takes connections.` };
  return {
    status: 'warning',
    message: `The certificate of ${url} expires in ${plural(Math.floor(leftMs / 3_600_000), 'hour')}.`,
    remedy: 'Renew it. A gateway takes up the new files within a minute.',
  };
}
