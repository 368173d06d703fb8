import { DesiredState } from '../desired-state.js';
import { Engine } from '../engine.js';
import { STATUS_WORK } from '../keys.js';
import type { CopyRendering, Ports, Step } from '../ports.js';
import { StoreError } from '../store-error.js';
import { memoryAudits } from './audits.js';
import { MemoryConnection, type Conditions } from './connection.js';
import { MemoryQueue } from './queue.js';
import { MemoryRendering } from './rendering.js';
import type { MemoryStore } from './store.js';
import { memoryStores } from './stores.js';
import { MemoryTransport } from './transport.js';

/** What another transport can be built on. */
export interface MemoryHubParts {
  connection: MemoryConnection;
  kube: MemoryTransport;
  clusters: Ports['desired']['cached']['ManagedCluster'];
  queue: Ports['queue'];
}

export interface MemoryHubOptions
  extends
    Conditions,
    Partial<
      Pick<Ports, 'random' | 'log' | 'contact' | 'rendering' | 'prober' | 'removalGraceMs' | 'auditRetention'>
    > {
  /** True by default, which suits `decidePlacements`. */
  builtinPlacement?: boolean;
  /** True by default. It is most of the work, and no decision rests on it. */
  writesRootStatus?: boolean;
  /** A pass waits for the other events of its instant, which saves passes and hides races. False by default. */
  gathersEvents?: boolean;
  /** Takes the place of the store's own. No pass then starts while `contact` is lost, so sweep when it is back. */
  transport?: (parts: MemoryHubParts) => Ports['transport'];
  onStep?: (step: Step) => void;
}

/** The real engine over a `MemoryStore`, on that store's clock. It runs at once. A restart is `stop` and a new one. */
export class MemoryHub {
  readonly engine: Engine;
  /** What passes threw, other than failures of the store. Each is a fault in the engine or the rendering. */
  readonly errors: unknown[] = [];
  readonly #connection: MemoryConnection;
  readonly #queue: MemoryQueue;

  constructor(store: MemoryStore, options: MemoryHubOptions = {}) {
    const { clock } = store;
    const { random = () => 0, builtinPlacement = true, removalGraceMs = 10_000 } = options;
    const connection = (this.#connection = new MemoryConnection(store, options));
    const stores = memoryStores(connection, builtinPlacement);
    const { contact = { connected: true, lastOutageEndedAtMs: undefined } } = options;
    this.#queue = new MemoryQueue(
      clock,
      random,
      ({ error }) => error instanceof StoreError || this.errors.push(error),
      options.gathersEvents,
      () => !options.transport || contact.connected,
    );
    const kube = new MemoryTransport(connection);
    const clusters = stores.desired.cached.ManagedCluster;
    this.engine = new Engine({
      ...stores,
      clock,
      random,
      removalGraceMs,
      audits: memoryAudits(connection),
      auditRetention: options.auditRetention ?? { ageMs: Infinity, count: Infinity },
      queue: this.#queue,
      log: options.log ?? { warn: () => undefined },
      contact,
      rendering: options.rendering ?? new MemoryRendering(connection, stores.desired),
      transport: options.transport?.({ connection, kube, clusters, queue: this.#queue }) ?? kube,
      events: { announce: (step) => options.onStep?.(step) },
      prober: options.prober ?? { probe: () => Promise.resolve({ passed: true, message: 'assumed' }) },
    });
    if (options.writesRootStatus === false) this.#queue.unregister(STATUS_WORK);
    this.engine.start();
    this.sweep();
  }

  /** Runs a pass over every rollout, as the hub does at intervals. */
  sweep(): void {
    this.#queue.sweep();
  }

  /** As a crash: nothing that was under way is written. */
  stop(): void {
    this.#connection.close();
    this.#queue.stop();
    this.engine.stop();
  }
}

/** What a hub would make of the store as it is now. No pass runs, and its decisions may be anyone's. */
export function desiredStateOf(store: MemoryStore, rendering: CopyRendering): DesiredState {
  const connection = new MemoryConnection(store);
  const { desired } = memoryStores(connection, false);
  connection.close();
  return new DesiredState({ desired, rendering });
}
