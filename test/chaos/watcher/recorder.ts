import { setTimeout as sleep } from 'node:timers/promises';
import { applyObject, list, watch, type Change, type Item, type Server } from './api.js';
import { interleave, type Rows } from './rows.js';

const TICK_MS = 200;
const CATCH_UP_MS = 60_000;
const CLOCK = '/api/v1/namespaces/default/configmaps/watcher-clock';
const HUB_STREAMS = {
  policy: '/apis/policy.open-cluster-management.io/v1/policies',
  rollout: '/apis/tranche.dev/v1alpha1/policyrollouts',
  cluster: '/apis/cluster.open-cluster-management.io/v1/managedclusters',
};
const MANAGED_OBJECTS = '/api/v1/configmaps?labelSelector=policy';

export interface Recording {
  changes: Change[];
  /** Where events may be missing. A recording with a gap proves nothing. */
  gaps: string[];
}

/**
 * Records every change on the hub and the managed cluster. It also writes a tick five times a second: a change
 * with a higher revision than a tick's happened after that tick was sent.
 */
export class Recorder {
  readonly #changes: Change[] = [];
  readonly #gaps: string[] = [];
  readonly #ticks: { revision: number; sentAtMs: number }[] = [];
  readonly #stopping = new AbortController();
  readonly #sources: { stream: Change['stream']; server: Server; path: string }[];

  constructor(
    private readonly hub: Server,
    managed: Server,
    private readonly rows?: Rows,
  ) {
    this.#sources = [
      ...Object.entries(HUB_STREAMS).map(([stream, path]) => ({
        stream: stream as Change['stream'],
        server: hub,
        path,
      })),
      { stream: 'object', server: managed, path: MANAGED_OBJECTS },
    ];
  }

  async start(): Promise<void> {
    for (const { stream, server, path } of this.#sources) {
      const { metadata, items } = await list(server, path);
      for (const item of items) this.#note(stream, item, false);
      void this.#follow(stream, server, path, metadata.resourceVersion);
    }
    await this.rows?.start();
    await this.#tick();
    void this.#keepTicking();
  }

  /** Stops once every watch has delivered what a list shows now. */
  async finish(): Promise<Recording> {
    const deadlineMs = Date.now() + CATCH_UP_MS;
    for (const { stream, server, path } of this.#sources) {
      const { items } = await list(server, path);
      while (this.#gaps.length === 0 && !this.#agreesWith(stream, items)) {
        if (Date.now() > deadlineMs) this.#gaps.push(`the ${stream} watch never caught up with a list`);
        await sleep(TICK_MS);
      }
    }
    this.stop();
    const changes = this.#changes.sort((a, b) => a.revision - b.revision);
    for (const change of changes)
      change.afterMs = this.#ticks.findLast(({ revision }) => revision < change.revision)?.sentAtMs ?? 0;
    return { changes: interleave(changes, (await this.rows?.history()) ?? []), gaps: this.#gaps };
  }

  stop(): void {
    this.#stopping.abort();
  }

  #agreesWith(stream: Change['stream'], items: Item[]): boolean {
    const seen = this.#changes.filter((change) => change.stream === stream);
    const revisions = new Set(seen.map(({ revision }) => revision));
    return items.every(({ metadata }) => revisions.has(Number(metadata.resourceVersion)));
  }

  async #follow(stream: Change['stream'], server: Server, path: string, position: string): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      try {
        for await (const { type, object } of watch(server, path, position, signal)) {
          if (type === 'ERROR') return void this.#gaps.push(`the ${stream} watch: ${JSON.stringify(object)}`);
          position = object.metadata.resourceVersion;
          if (type !== 'BOOKMARK') this.#note(stream, object, type === 'DELETED');
        }
      } catch {
        // The next watch resumes from the same position, and the server says so if it cannot.
        await sleep(TICK_MS);
      }
    }
  }

  #note(stream: Change['stream'], item: Item, deleted: boolean): void {
    const revision = Number(item.metadata.resourceVersion);
    Reflect.deleteProperty(item.metadata, 'managedFields');
    this.#changes.push({ stream, deleted, item, revision, afterMs: 0, beforeMs: Date.now() });
  }

  async #keepTicking(): Promise<void> {
    // A tick that fails only widens the bounds of the changes around it.
    while (!this.#stopping.signal.aborted) await Promise.allSettled([this.#tick(), sleep(TICK_MS)]);
  }

  async #tick(): Promise<void> {
    const sentAtMs = Date.now();
    const clock = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'watcher-clock' },
      data: { sentAtMs: String(sentAtMs) },
    };
    const { metadata } = await applyObject(this.hub, CLOCK, clock);
    this.#ticks.push({ revision: Number(metadata.resourceVersion), sentAtMs });
  }
}
