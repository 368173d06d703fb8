import { createParser } from 'eventsource-parser';
import type { Problem } from '#steering/rest';
import { REST_LIMITS } from '#steering/vocabulary';
import { send } from './client.js';
import { noteHubTime } from './clock.js';
import { credentials, noteRefusal } from './credentials.js';
import { HubError, isRefusal, statusOf } from './errors.js';

/** Two pings have been missed. */
const SILENCE_MS = REST_LIMITS.pingSeconds * 2500;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 8000;

export interface StreamEvent {
  event: string;
  data: unknown;
}

interface Listener {
  onEvent(event: StreamEvent): void;
  onBreak(error: Error): void;
}

/**
 * Follows a stream until `signal` aborts, connecting again whenever it breaks or falls silent. It tries
 * again after a refusal too, slowly: a rollout can be made again, and a right granted.
 */
export async function follow(path: string, signal: AbortSignal, listener: Listener): Promise<void> {
  let delayMs = FIRST_RETRY_MS;
  while (!signal.aborted) {
    const { token } = credentials.get();
    const error = await readUntilBreak(path, signal, (event) => {
      delayMs = FIRST_RETRY_MS;
      listener.onEvent(event);
    });
    if (signal.aborted) return;
    if (statusOf(error) === 401) noteRefusal(token, error.message);
    listener.onBreak(error);
    if (isRefusal(error)) delayMs = LAST_RETRY_MS;
    await new Promise((resolve) => setTimeout(resolve, delayMs * (0.5 + Math.random() / 2)));
    delayMs = Math.min(delayMs * 2, LAST_RETRY_MS);
  }
}

/** The browser's own EventSource cannot send a token. */
async function readUntilBreak(
  path: string,
  signal: AbortSignal,
  onEvent: Listener['onEvent'],
): Promise<Error> {
  const connection = new AbortController();
  const close = (): void => connection.abort();
  let watchdog = setTimeout(close, SILENCE_MS);
  const parser = createParser({
    onEvent({ event = '', data: text }) {
      const data: unknown = JSON.parse(text);
      if (event === 'end') throw new HubError((data as Problem).status, (data as Problem).detail);
      noteHubTime(data);
      onEvent({ event, data });
    },
  });
  try {
    const { body } = await send(path, { signal: AbortSignal.any([signal, connection.signal]) });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(close, SILENCE_MS);
      parser.feed(chunk.value);
    }
    return new HubError(0, 'The hub closed the connection.');
  } catch (error) {
    return error instanceof HubError ? error : new HubError(0, 'The hub does not answer.');
  } finally {
    clearTimeout(watchdog);
    close();
  }
}
