import type { AgentKey, Hello } from '#protocol/gateway';
import { backoffMs, sleep } from '#scheduling';
import type { Runtime } from '../context.js';
import { Channel, ChannelError, type Route } from './channel.js';
import type { Credentials, Identity } from './identity.js';

const FIRST_RETRY_MS = 500;
/** Under the 20 s that a hub gives agents after an outage. */
const MAX_RETRY_MS = 15_000;
/** A connection that lasted this long has worked, and the back-off starts over. */
const STEADY_MS = 10_000;
/** A rotation that failed is tried again no sooner. */
const ROTATION_RETRY_MS = 60_000;

export type DialRuntime = Pick<Runtime, 'clusterName' | 'clock' | 'random' | 'log' | 'stopping'>;

export interface Callee {
  onOpen(channel: Channel, key: AgentKey): void;
  onChanged(policies?: string[]): void;
  onClose(): void;
}

/** Keeps one connection to a gateway until the agent stops. It never gives up, so no time offline is too long. */
export async function keepDialling(
  runtime: DialRuntime,
  route: () => Route,
  identity: Identity,
  callee: Callee,
): Promise<void> {
  const { clusterName, clock, random, log, stopping } = runtime;
  let channel: Channel | undefined;
  let lastProblem: string | undefined;
  let rotatedAtMs = -Infinity;
  const rotation = new ChannelError('the key is due for rotation');
  stopping.addEventListener('abort', () => channel?.close(new ChannelError('the agent is stopping')));

  const connect = async (): Promise<ChannelError> => {
    const [credentials, way] = [await identity.credentials(), route()];
    stopping.throwIfAborted();
    const hello = (nonce: string): Hello => helloOf(credentials, clusterName, nonce);
    const open = (channel = new Channel(way, hello, (policies) => callee.onChanged(policies)));
    await open.welcomed;
    log.info({ url: way.url }, 'connected to the gateway');
    lastProblem = undefined;
    callee.onOpen(open, credentials.key);
    await identity.accepted().catch((err: unknown) => log.warn({ err }, 'cannot drop the former key'));
    const rotationInMs = Math.max(identity.rotationInMs, rotatedAtMs + ROTATION_RETRY_MS - clock.monotonic());
    const cancel = clock.after(rotationInMs, () => {
      rotatedAtMs = clock.monotonic();
      open.close(rotation);
    });
    const why = await open.ended;
    cancel();
    callee.onClose();
    return why;
  };

  for (let failures = 1; !stopping.aborted; failures++) {
    const startMs = clock.monotonic();
    const err = await connect().catch((error: Error) => error);
    if (stopping.aborted) return;
    if (lastProblem === undefined && clock.monotonic() - startMs > STEADY_MS) failures = 1;
    if (err !== rotation && err.message !== lastProblem)
      log.warn({ err }, 'not connected to the gateway; retrying');
    lastProblem = err.message;
    const askedMs = err instanceof ChannelError ? err.retryAfterMs * (1 + random()) : 0;
    await sleep(
      clock,
      Math.max(askedMs, backoffMs(failures, FIRST_RETRY_MS, MAX_RETRY_MS, random)),
      stopping,
    );
  }
}

export function helloOf({ key, previous, token }: Credentials, cluster: string, nonce: string): Hello {
  return {
    type: 'hello',
    cluster,
    ...key.sign(nonce, cluster),
    previous: previous?.sign(nonce, cluster, key.publicKey),
    token,
  };
}
