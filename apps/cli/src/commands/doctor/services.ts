import { Redis } from 'ioredis';
import { fetch } from 'undici';
import { redisSettings, type RedisSettings } from '#hub/queue/redis-settings';
import { proxyAgent, proxyFor } from '#kube';
import { orElse, type Examination, type Finding } from './examination.js';
import { describeSkew, hubClockProblem, renewalsOf, TOLERATED_SKEW_MS } from './leases.js';

/** The checks run at once, and on a busy machine they hold each other up. */
const TIMEOUT_MS = 20_000;

export async function checkHub(examination: Examination): Promise<Finding[]> {
  const { flags, hub, nowMs } = examination;
  if (flags.hubUrl) return askHub(flags.hubUrl, nowMs);
  if (!hub) return [await lookForHub(examination)];
  return orElse(
    [
      hub.readyReplicas === 0 && {
        status: 'problem',
        message: 'No replica is ready.',
        remedy: `Its log says why: kubectl -n ${hub.namespace} logs deployment/tranche-hub`,
      },
    ],
    `Ready replicas in ${hub.namespace}: ${hub.readyReplicas}.`,
  );
}

/** A hub that was started by hand holds a Lease, unless it uses Redis. */
async function lookForHub({ client, nowMs }: Examination): Promise<Finding> {
  const renewals = [...(await renewalsOf(client, 'tranche-hub'))];
  const [namespace] = renewals.find(([, { storedAtMs }]) => nowMs() - storedAtMs < TOLERATED_SKEW_MS) ?? [];
  if (namespace) return { status: 'ok', message: `A hub holds the Lease in ${namespace}.` };
  return {
    status: 'problem',
    message: `Found no hub on ${client.server}, so nothing is rolled out from there.`,
    remedy:
      "Check --context, or install the hub's chart. If the hub runs elsewhere, give its address with --hub-url.",
  };
}

async function askHub(url: string, nowMs: () => number): Promise<Finding[]> {
  try {
    const uri = proxyFor(new URL(url));
    const reply = await fetch(`${url.replace(/\/$/, '')}/readyz`, {
      signal: AbortSignal.timeout(TIMEOUT_MS),
      dispatcher: uri ? proxyAgent({ uri }) : undefined,
    });
    const skewMs = Date.parse(reply.headers.get('date') ?? '') - nowMs();
    const answer = (await reply.text()).trim().slice(0, 500);
    return orElse(
      [
        !reply.ok && {
          status: 'problem',
          message: `It is not ready: ${answer}`,
          remedy: 'Mend what it names. It recovers with no restart.',
        },
        Math.abs(skewMs) > TOLERATED_SKEW_MS && hubClockProblem(`(${describeSkew(skewMs)})`),
      ],
      "It is ready, and its clock agrees with the API server's.",
    );
  } catch (error) {
    const { message } = ((error as Error).cause ?? error) as Error;
    const remedy = 'Check --hub-url. For a private CA, set NODE_EXTRA_CA_CERTS.';
    return [{ status: 'problem', message: `${url} does not answer: ${message}`, remedy }];
  }
}

export async function checkRedis({ flags, hub }: Examination): Promise<Finding[]> {
  if (flags.redisUrl) return askRedis(redisSettings({ ...flags, redisUrl: flags.redisUrl }));
  if (hub && !hub.usesRedis) return [{ status: 'ok', message: 'The hub uses none.' }];
  if (hub?.readyReplicas) return [{ status: 'ok', message: 'The hub is ready, so it reaches Redis.' }];
  return [
    {
      status: 'skipped',
      message: 'No ready hub vouches for it.',
      remedy: 'Give its address with --redis-url.',
    },
  ];
}

async function askRedis({ place, options }: RedisSettings): Promise<Finding[]> {
  const redis = new Redis({
    ...options,
    lazyConnect: true,
    retryStrategy: null,
    sentinelRetryStrategy: () => null,
    connectTimeout: TIMEOUT_MS,
    commandTimeout: TIMEOUT_MS,
  });
  // A failed connect() says only that the connection closed. The reason comes as an event.
  let reason: Error | undefined;
  redis.on('error', (error: Error) => (reason ??= error));
  try {
    await redis.connect();
    const info = await redis.info();
    const eviction = /^maxmemory_policy:(\S+)/m.exec(info)?.[1] ?? 'noeviction';
    return orElse(
      [
        /^role:slave/m.test(info) && {
          status: 'problem',
          message: `${place} is a replica, so it takes no jobs.`,
          remedy: "Give the primary's address, or use --redis-sentinels.",
        },
        eviction !== 'noeviction' && {
          status: 'problem',
          message: `${place} evicts keys (${eviction}), so it can lose the hub's jobs.`,
          remedy: 'Set maxmemory-policy to noeviction.',
        },
      ],
      `${place} answers, and evicts nothing.`,
    );
  } catch (error) {
    const message = `Cannot use ${place}: ${(reason ?? (error as Error)).message}`;
    return [{ status: 'problem', message, remedy: 'Check that it runs, and the address, password and CA.' }];
  } finally {
    redis.disconnect();
  }
}
