import { sameJson, type ManagedCluster, type PolicySet, type RolloutInput } from '#api';
import type { ReplicaTransport } from '#engine';
import { objectKey, type Discovery, type Informer } from '#kube';
import {
  createRenderer,
  LookupLog,
  type ClusterKeys,
  type Copy,
  type CopyRequest,
  type CopySource,
  type Lookups,
  type Renderer,
} from '#replica';
import type { TimeSlices } from '../queue/time-slices.js';
import { HubSnapshot } from './hub-snapshot.js';
import type { ObjectWatches } from './object-watches.js';

export interface SessionSurroundings {
  transport: ReplicaTransport;
  discovery: Discovery;
  watches: ObjectWatches;
  keys: ClusterKeys;
  policySets: Informer<PolicySet>;
  slices: TimeSlices;
}

/** The copies of one source, for as long as nothing that they were made from changes. */
export class RenderSession {
  readonly log: LookupLog;
  readonly #renderer: Renderer;
  readonly #snapshot: HubSnapshot;
  readonly #sets = new Map<string, readonly string[] | undefined>();
  readonly #giveWay: () => Promise<void> | undefined;
  #copyBeganMs = 0;
  #stale = false;
  #usesKeys = false;

  constructor(
    source: CopySource,
    { transport, keys, policySets, slices, ...server }: SessionSurroundings,
    private readonly onChange: () => void,
    kept?: Lookups,
  ) {
    this.#giveWay = () => slices.giveWay(source.root.metadata.namespace ?? '', this.#copyBeganMs);
    this.#snapshot = new HubSnapshot(source.root, server, () => this.#expire());
    this.log = new LookupLog(this.#snapshot, kept);
    this.#renderer = createRenderer(source, {
      objects: this.log,
      giveWay: this.#giveWay,
      now: Date.now,
      replicaAnnotations: async (cluster) =>
        (await transport.read(objectKey(source.root.metadata), cluster))?.metadata.annotations,
      setMembers: (namespace, name) => {
        const key = objectKey({ namespace, name });
        if (!this.#sets.has(key)) this.#sets.set(key, policySets.get(key)?.spec.policies);
        return this.#sets.get(key);
      },
      keys: {
        obtain: (cluster) => keys.obtain(cluster),
        peek: (cluster) => {
          this.#usesKeys = true;
          return keys.peek(cluster);
        },
      },
    });
  }

  get stale(): boolean {
    return this.#stale;
  }

  get inputs(): RolloutInput[] {
    return this.#snapshot.inputs;
  }

  /** One at a time, so that each cluster can share the renderings of those before it. */
  async render(requests: readonly CopyRequest[]): Promise<Copy[]> {
    const copies: Copy[] = [];
    this.#copyBeganMs = performance.now();
    for (const request of requests) {
      const copy = this.#renderer.render(request);
      copies.push(copy instanceof Promise ? await copy : copy);
      if (copy instanceof Promise) {
        this.#copyBeganMs = performance.now();
        await this.#giveWay();
      }
    }
    return copies;
  }

  setChanged(key: string, members: readonly string[] | undefined): void {
    if (this.#sets.has(key) && !sameJson(this.#sets.get(key), members)) this.#expire();
  }

  keyChanged(cluster: string): void {
    if (!this.#usesKeys) return;
    this.#renderer.forget(cluster);
    this.onChange();
  }

  clusterChanged(cluster: ManagedCluster): void {
    if (this.#renderer.isOutdatedBy(cluster)) this.onChange();
  }

  clusterDeleted(cluster: string): void {
    this.#renderer.forget(cluster);
  }

  close(): void {
    this.#snapshot.close();
  }

  #expire(): void {
    if (this.#stale) return;
    this.#stale = true;
    this.onChange();
  }
}
