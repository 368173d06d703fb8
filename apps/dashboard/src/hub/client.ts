import type { Problem } from '#steering/rest';
import type { RolloutName } from '../links.js';
import { noteHubTime } from './clock.js';
import { credentials, noteRefusal } from './credentials.js';
import { HubError } from './errors.js';

const TIMEOUT_MS = 30_000;

export function rolloutPath({ namespace, name }: RolloutName): string {
  return `/namespaces/${encodeURIComponent(namespace)}/rollouts/${encodeURIComponent(name)}`;
}

/** Paths start after `/api/v1`. Anything but a 2xx throws a `HubError`, and a 401 signs out too. */
export async function send(path: string, init: RequestInit): Promise<Response> {
  const { token } = credentials.get();
  return sendAs(token, path, init).catch((error: HubError) => {
    if (error.status === 401) noteRefusal(token, error.message);
    throw error;
  });
}

/** Throws unless the hub accepts the token. The session stays as it is. */
export async function tryToken(token: string): Promise<void> {
  await sendAs(token, '/whoami', { signal: AbortSignal.timeout(TIMEOUT_MS) });
}

async function sendAs(token: string | undefined, path: string, init: RequestInit): Promise<Response> {
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  if (init.body) headers.set('content-type', 'application/json');
  const response = await fetch(`/api/v1${path}`, { ...init, headers, redirect: 'manual' }).catch(() => {
    throw new HubError(0, 'The hub does not answer.');
  });
  if (response.ok) return response;
  throw await errorOf(response);
}

async function errorOf(response: Response): Promise<HubError> {
  // The hub never redirects. A proxy does, to its sign-in page.
  if (response.type === 'opaqueredirect') return new HubError(401, 'The session has ended.');
  const problem = (await response.json().catch(() => undefined)) as Partial<Problem> | undefined;
  return new HubError(response.status, problem?.detail ?? `The answer was HTTP ${response.status}.`);
}

export async function ask<Answer>(
  path: string,
  body?: object,
  method = body ? 'POST' : 'GET',
): Promise<Answer> {
  const response = await send(path, {
    signal: AbortSignal.timeout(TIMEOUT_MS),
    method,
    body: body && JSON.stringify(body),
  });
  const answer = (await response.json()) as Answer;
  noteHubTime(answer);
  return answer;
}
