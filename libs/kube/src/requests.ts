import type { KubeObject, Resource } from '#api';
import type { Query } from './paths.js';

export interface CallOptions {
  /** Once it aborts, the call rejects with its reason, and a request not yet sent never is. */
  signal?: AbortSignal;
  /** The deadline of the call, retries included; of each page, for a list. 30 s by default. */
  timeoutMs?: number;
}

export interface ReadOptions extends CallOptions {
  /** The server answers with `metadata` alone. */
  metadataOnly?: boolean;
}

export interface Selection {
  /** Every namespace by default. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface ListOptions extends ReadOptions, Selection {
  pageSize?: number;
  /** The `continue` of a page, to go on after it. */
  continue?: string;
}

export interface ListPage<T> {
  items: T[];
  resourceVersion: string;
  /** Absent on the last page. */
  continue?: string;
}

export interface WriteOptions extends ReadOptions {
  dryRun?: boolean;
  /** `Strict` refuses unknown fields, which the server otherwise drops. */
  fieldValidation?: 'Strict' | 'Warn' | 'Ignore';
  /** `tranche` by default. */
  fieldManager?: string;
}

export interface PatchOptions extends WriteOptions {
  /** By default an array is a JSON Patch and an object a merge patch. */
  type?: 'merge' | 'json' | 'strategic' | 'apply';
  /** With `apply`: take over fields that others own. */
  force?: boolean;
}

export interface DeleteOptions extends CallOptions {
  dryRun?: boolean;
  preconditions?: { uid?: string; resourceVersion?: string };
  /** `Background` by default, as with `kubectl`. */
  propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
}

export interface WatchEvent<T extends KubeObject = KubeObject> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export interface WatchOptions<T extends KubeObject> extends ReadOptions, Selection {
  resourceVersion: string;
  timeoutSeconds: number;
  onOpen?: () => void;
  onEvent: (event: WatchEvent<T>) => void;
}

export interface RawRequest extends CallOptions {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** From the server's root, and already escaped. */
  path: string;
  query?: Query;
  /** Sent as JSON; a string is taken to be JSON already. */
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** For error messages and `onRequest`. */
  resource?: Resource;
  verb?: string;
}

/** One attempt at a request. A watch is reported when it opens. */
export interface RequestEvent {
  /** `get`, `list`, `watch`, `create`, `update`, `patch` or `delete`; `dry-run` for a write that is one. */
  verb: string;
  /** The plural, or empty for a raw request. */
  resource: string;
  /** 0 with no answer. */
  status: number;
}

export interface ClientOptions {
  userAgent?: string;
  /** The default deadline of a call. */
  timeoutMs?: number;
  onRequest?: (event: RequestEvent) => void;
}
