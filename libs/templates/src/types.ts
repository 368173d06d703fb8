export type Awaitable<T> = T | Promise<T>;

/** Long work calls this often, and waits if it is given a promise: other work is then due. */
export type GiveWay = () => Promise<void> | undefined;

/** `hub` renders `{{hub ... hub}}`; `managed` renders `{{ ... }}`. */
export type Mode = 'hub' | 'managed';

export interface LookupTarget {
  apiVersion: string;
  kind: string;
  /** As the template wrote it. What `""` means is the port's decision. */
  namespace: string;
}

/** How templates read objects. The port enforces confinement and records reads. Results are never changed. */
export interface Lookup {
  get(target: LookupTarget & { name: string }): Awaitable<object | undefined>;
  /** `labelSelector` is in kubectl's syntax; `""` selects everything. */
  list(target: LookupTarget & { labelSelector: string }): Awaitable<readonly object[]>;
}

/** What a rendering takes from its caller. Fix the clock and the random source, and it is a pure function. */
export interface Sources {
  /** Is told of the steps that are taken, and may throw to bound several renderings together. */
  spend?: (steps: number) => void;
  /** Milliseconds since the epoch. Default: the system clock. */
  now?: () => number;
  /** Default: the system's secure generator. */
  randomBytes?: (count: number) => Uint8Array;
}

export interface EncryptionKeys {
  /** 32 bytes. */
  key: Uint8Array;
  /** Tried second when decrypting. */
  previousKey?: Uint8Array;
  /** 16 bytes. */
  iv: Uint8Array;
}

export interface RenderOptions extends Sources {
  /** The fields of `.`; using one that is absent or undefined is an error. */
  context?: object;
  lookup: Lookup;
  /** The policy, as `namespace/name`. Salts follow from it, so they differ between policies and never change. */
  owner?: string;
  /** Whether an object of any kind may hold a secret. All of its content is then taken for one. */
  holdsSecret?: (object: object) => boolean;
  /** Default: the event loop turns at each call. */
  giveWay?: GiveWay;
  /** Called at most once a rendering, and only if something must be encrypted (hub) or decrypted (managed). */
  keys?: () => Awaitable<EncryptionKeys | undefined>;
}

export interface Rendering {
  /** JSON that may share parts with the template and with other renderings: copy before changing it. */
  value: unknown;
  /** `skipObject` was called, and `value` is undefined. */
  skipped: boolean;
  /** A Secret was read or a value decrypted. On a managed cluster, keep `value` out of diffs and messages. */
  sensitive: boolean;
  /** The secret values themselves, for scrubbing them from text that others wrote. Never log this. */
  secrets: ReadonlySet<string>;
  /** `value` holds ciphertext made with `keys`, so the cluster needs the key and the IV. */
  encrypted: boolean;
  /** The clock or the random source was used, so another rendering may differ. */
  volatile: boolean;
  /** The fields of the context that were read. A rendering holds for any context that agrees on them. */
  contextRead: ReadonlySet<string>;
}

/** Compiled once, rendered many times, also concurrently. Rejects with `TemplateError` or a port's own error. */
export interface Template {
  render(options: RenderOptions): Promise<Rendering>;
}

export interface TextOptions {
  /** Default `{{` and `}}`. */
  delimiters?: readonly [left: string, right: string];
}

/** Go's functions and Sprig's, with no look-ups. Throws `TemplateError`. */
export interface TextTemplate {
  render(context: object, sources?: Sources): string;
  /** The same, and whether the clock or the random source was used. */
  evaluate(context: object, sources?: Sources): { text: string; volatile: boolean };
}
