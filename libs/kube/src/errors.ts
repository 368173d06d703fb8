import type { Resource } from '#api';
import { proxyRefusal } from './proxy.js';

/** The body with which an API server refuses a request or ends a watch. */
export interface Status {
  kind?: string;
  code?: number;
  reason?: string;
  message?: string;
  details?: {
    name?: string;
    kind?: string;
    retryAfterSeconds?: number;
    causes?: { reason?: string; field?: string; message?: string }[];
  };
}

/** A request that failed. The message is one line, fit to show a user. */
export class KubeError extends Error {
  override readonly name = 'KubeError';

  /**
   * @param status The HTTP status, or 0 with no answer. A write that got no answer may have been applied.
   * @param reason The server's reason (`Conflict`, `Invalid`...), or `NotServed`, `Unreachable` or `Timeout`.
   */
  constructor(
    message: string,
    readonly status: number,
    readonly reason: string,
    readonly details: Status['details'] = {},
  ) {
    super(message);
  }

  /** Whether the same request may succeed later with nothing changed. */
  get transient(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** The server says that this very object, or its namespace, does not exist. */
export function isNotFound(error: unknown): boolean {
  return error instanceof KubeError && error.reason === 'NotFound';
}

/** A 404 that names no object: a missing CRD, or a proxy in the way. It proves nothing about any object. */
export function isNotServed(error: unknown): boolean {
  return error instanceof KubeError && error.reason === 'NotServed';
}

/** A `resourceVersion` or UID precondition did not hold. */
export function isConflict(error: unknown): boolean {
  return error instanceof KubeError && error.reason === 'Conflict';
}

export function isAlreadyExists(error: unknown): boolean {
  return error instanceof KubeError && error.reason === 'AlreadyExists';
}

export interface ErrorResponse {
  status: number;
  body: string;
  retryAfterSeconds?: number;
}

export function refusalError(server: string, refusal: ErrorResponse, resource?: Resource): KubeError {
  const { status } = refusal;
  const { reason = 'Unknown', message, details: given } = parseStatus(refusal.body);
  const details = { retryAfterSeconds: refusal.retryAfterSeconds, ...given };
  if (status === 404 && !details.name && !details.kind) {
    return new KubeError(notServedMessage(server, resource), status, 'NotServed');
  }
  if (status === 401) {
    const advice = 'check the token or certificate in the kubeconfig';
    return new KubeError(`${server} refused the credentials: ${advice}`, status, 'Unauthorized');
  }
  const text = message ?? `${server} answered ${status} ${refusal.body.slice(0, 200)}`;
  return new KubeError(text.replace(/\s*\n\s*/g, ' ').trim(), status, reason, details);
}

export function unreachableError(server: string, cause: Error): KubeError {
  const why = (proxyRefusal(cause) ?? cause.message) || ((cause as NodeJS.ErrnoException).code ?? cause.name);
  return new KubeError(`cannot reach the API server at ${server}: ${why.trim()}`, 0, 'Unreachable');
}

function notServedMessage(server: string, resource?: Resource): string {
  if (!resource) return `${server} answered 404: check that it is a Kubernetes API server`;
  const problem = `${server} does not serve ${resource.kind} (${resource.apiVersion})`;
  return /(open-cluster-management\.io|tranche\.dev)\//.test(resource.apiVersion)
    ? `${problem}: install the CRDs with "tranche crds | kubectl apply --server-side -f -"`
    : problem;
}

function parseStatus(body: string): Status {
  try {
    const status = JSON.parse(body) as (Status & { detail?: unknown }) | null;
    // The hub's REST API answers with a problem document.
    if (typeof status?.detail === 'string') return { message: status.detail };
    return status?.kind === 'Status' ? status : {};
  } catch {
    return {};
  }
}
