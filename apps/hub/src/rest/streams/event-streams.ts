import { once } from 'node:events';
import { HttpException, Injectable } from '@nestjs/common';
import type { Request, Response } from 'express';
import { pause } from '#kube';
import { REST_LIMITS } from '#steering';
import { Authentication } from '../access/authentication.js';
import type { Caller } from '../access/permission.js';
import { Problems } from '../http/problems.js';

export interface StreamEvent {
  event: string;
  data: unknown;
}

/** One stream's source. It remembers what it has sent, so a slow reader skips states and queues nothing. */
export interface Feed {
  /** Calls `changed` when `next` may have something to say. Returns the function that stops that. */
  watch(changed: () => void): () => void;
  /** What has changed since the last call, as far as this caller may see it now. Throws to end the stream. */
  next(caller: Caller): Promise<StreamEvent[]>;
}

/** Changes within this time go out together. */
const COALESCE_MS = 250;
/** A reader that takes nothing for this long is cut off. */
const STALLED_MS = 30_000;
const PING_MS = REST_LIMITS.pingSeconds * 1000;

/** Serves server-sent events. The token is checked again before each batch, and with each ping. */
@Injectable()
export class EventStreams {
  readonly #open = new Map<Response, string>();

  constructor(
    private readonly authentication: Authentication,
    private readonly problems: Problems,
  ) {}

  async serve(request: Request, response: Response, caller: Caller, feed: Feed): Promise<void> {
    // The caller may have left while the guard was waiting for a review.
    if (response.destroyed) return;
    this.#admit(response, caller);
    try {
      await this.#pump(request, response, feed);
    } catch (error) {
      if (!response.headersSent) throw error;
      if (!response.destroyed) response.write(encoded({ event: 'end', data: this.problems.describe(error) }));
    } finally {
      this.#open.delete(response);
    }
    response.end();
  }

  #admit(response: Response, { username }: Caller): void {
    const { streams, streamsPerUser } = REST_LIMITS;
    const own = [...this.#open.values()].filter((user) => user === username).length;
    if (own >= streamsPerUser || this.#open.size >= streams) {
      throw new HttpException(
        `A hub serves ${streamsPerUser} streams to a user and ${streams} in all. Close one.`,
        429,
      );
    }
    this.#open.set(response, username);
  }

  async #pump(request: Request, response: Response, feed: Feed): Promise<void> {
    const closed = new AbortController();
    response.once('close', () => closed.abort());
    let changed = true;
    let pingDueMs = performance.now() + PING_MS;
    const stopWatching = feed.watch(() => (changed = true));
    try {
      for (; !closed.signal.aborted; await pause(COALESCE_MS, closed.signal)) {
        const pings = performance.now() >= pingDueMs;
        if (!changed && !pings) continue;
        changed = false;
        const events = await feed.next(await this.authentication.callerOf(request));
        if (pings) {
          events.push({ event: 'ping', data: { now: new Date().toISOString() } });
          pingDueMs = performance.now() + PING_MS;
        }
        await send(response, events);
        if (request.method === 'HEAD') return;
      }
    } finally {
      stopWatching();
    }
  }
}

async function send(response: Response, events: StreamEvent[]): Promise<void> {
  if (!response.headersSent) {
    // Proxies must pass each event on as it comes.
    response.writeHead(200, {
      'Content-Type': 'text/event-stream',
      'Cache-Control': 'no-store, no-transform',
      'X-Accel-Buffering': 'no',
    });
  }
  if (events.length === 0 || response.destroyed || response.write(events.map(encoded).join(''))) return;
  const gone = new AbortController();
  const giveUp = (): void => gone.abort();
  const timer = setTimeout(giveUp, STALLED_MS);
  response.once('close', giveUp);
  await once(response, 'drain', gone).catch(() => response.destroy());
  response.off('close', giveUp);
  clearTimeout(timer);
}

/** JSON escapes line breaks, so no text from a cluster can forge an event. */
function encoded({ event, data }: StreamEvent): string {
  return `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;
}
