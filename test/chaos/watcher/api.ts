// Nothing in this folder imports Tranche, so a fault in its client, cache or planner cannot hide itself here.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { createInterface } from 'node:readline';
import { json, text } from 'node:stream/consumers';

export interface Server {
  url: string;
  ca: string;
  token: () => string;
}

/** The fields that the watcher reads, of whichever kind has them. */
export interface Item {
  metadata: {
    name: string;
    namespace?: string;
    uid: string;
    resourceVersion: string;
    generation?: number;
    annotations?: Record<string, string>;
  };
  spec?: { remediationAction?: string; taints?: unknown[] };
  data?: Record<string, string>;
  status?: {
    observedGeneration?: number;
    lastReplicated?: string;
    compliant?: string;
    rolloutStatus?: string;
    summary?: { timeOut?: number };
    halt?: { message: string };
  };
}

/** One write. It happened between `afterMs` and `beforeMs`, however late the watch brought it. */
export interface Change {
  stream: 'policy' | 'rollout' | 'cluster' | 'object' | 'row' | 'sign' | 'restore';
  deleted: boolean;
  item: Item;
  /** etcd's revision. The servers share one etcd, so it orders all streams but the database's, which count apart. */
  revision: number;
  afterMs: number;
  beforeMs: number;
}

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: Item;
}

export async function list(server: Server, path: string) {
  return (await json(await send(server, path))) as { metadata: { resourceVersion: string }; items: Item[] };
}

export async function applyObject(server: Server, path: string, object: object): Promise<Item> {
  const options = { method: 'PATCH', body: JSON.stringify(object) };
  return (await json(await send(server, `${path}?fieldManager=watcher&force=true`, options))) as Item;
}

export async function* watch(server: Server, path: string, after: string, signal: AbortSignal) {
  const query = `watch=true&allowWatchBookmarks=true&resourceVersion=${after}`;
  const input = await send(server, `${path}${path.includes('?') ? '&' : '?'}${query}`, { signal });
  for await (const line of createInterface({ input })) yield JSON.parse(line) as WatchEvent;
}

async function send(
  { url, ca, token }: Server,
  path: string,
  { body, ...options }: { method?: string; body?: string; signal?: AbortSignal } = {},
): Promise<IncomingMessage> {
  const headers = { authorization: `Bearer ${token()}`, 'content-type': 'application/apply-patch+yaml' };
  // Once there is a reply, an error reaches the caller through its stream.
  const sent = request(url + path, { ca, headers, ...options }).on('error', () => undefined);
  const [reply] = (await once(sent.end(body), 'response')) as [IncomingMessage];
  if (reply.statusCode! >= 300) throw new Error(`${path}: ${reply.statusCode} ${await text(reply)}`);
  return reply;
}
