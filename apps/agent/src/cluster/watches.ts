import type { Resource } from '#api';
import type { KubeClient } from '#kube';
import { ChangeStream, type Scope, type ScopeListener } from './change-stream.js';
import type { Changes, Subscription } from './port.js';

/** Each stream is a connection. A kind's first streams follow one object, the next ones a namespace. */
const OBJECT_STREAMS = 2;
const NARROW_STREAMS = 6;

/** The scope of a kind's next stream. It widens as streams add up, so a kind never has more than seven. */
export function streamScope(wanted: Scope, openStreams: number): Scope {
  if (openStreams < OBJECT_STREAMS) return wanted;
  return openStreams < NARROW_STREAMS ? { namespace: wanted.namespace } : {};
}

/** The watches on managed objects, shared by all policies. A watch closes with its last subscriber. */
export class Watches implements Changes {
  readonly #streams = new Map<string, Set<ChangeStream>>();

  constructor(private readonly client: KubeClient) {}

  get size(): number {
    return [...this.#streams.values()].reduce((sum, streams) => sum + streams.size, 0);
  }

  subscribe(resource: Resource, scope: Scope, listener: ScopeListener): Subscription {
    const key = `${resource.apiVersion}/${resource.plural}`;
    const streams = this.#streams.get(key) ?? new Set();
    const stream =
      [...streams].find((open) => open.covers(scope)) ??
      new ChangeStream(this.client, resource, streamScope(scope, streams.size));
    this.#streams.set(key, streams.add(stream));
    const stopListening = stream.listen(scope, listener);
    return {
      started: stream.started,
      end: () => {
        stopListening();
        if (!stream.unused || !streams.delete(stream)) return;
        stream.close();
        if (streams.size === 0) this.#streams.delete(key);
      },
    };
  }

  close(): void {
    for (const streams of this.#streams.values()) for (const stream of streams) stream.close();
  }
}
