import { setMaxListeners } from 'node:events';
import type { Clock } from '#scheduling';
import { Agent, type Readings } from '../agent.js';
import type { Log, Runtime } from '../context.js';
import type { HubLink } from '../hub/link.js';
import { MemoryCluster } from './memory-cluster.js';
import { MemoryHub, MemoryLink } from './memory-hub.js';
import { memoryPort } from './memory-port.js';

export interface StandInOptions {
  clusterName: string;
  clock: Clock;
  /** Seed it, and a history repeats exactly. */
  random?: () => number;
  log?: Log;
  hub?: MemoryHub;
  cluster?: MemoryCluster;
  /** Asked at each start. A link that it gives takes the place of the one to `hub`, and `cut` does not reach it. */
  link?: (runtime: Runtime) => HubLink | undefined;
}

const ignore = (): void => undefined;

/** The real agent's logic between in-memory stand-ins for its hub and its cluster, both of which outlive it. */
export class StandInAgent {
  readonly hub: MemoryHub;
  readonly cluster: MemoryCluster;
  #running?: { agent: Agent; link: MemoryLink; stopping: AbortController };
  #cut = false;

  constructor(private readonly options: StandInOptions) {
    this.hub = options.hub ?? new MemoryHub();
    this.cluster = options.cluster ?? new MemoryCluster(options.clusterName);
  }

  /** Undefined while it is not running. */
  get readings(): Readings | undefined {
    return this.#running?.agent.readings;
  }

  /** Whether it is cut off from the hub. That outlasts a restart. */
  get cut(): boolean {
    return this.#cut;
  }

  set cut(cut: boolean) {
    this.#cut = cut;
    if (this.#running) this.#running.link.cut = cut;
  }

  /** Starts it with nothing in memory, killing it first if it runs. It works as the clock is advanced. */
  start(): this {
    this.kill();
    const { clusterName, clock, random = Math.random } = this.options;
    const log = this.options.log ?? { info: ignore, warn: ignore, error: ignore };
    const stopping = new AbortController();
    const { signal } = stopping;
    setMaxListeners(0, signal);
    const link = new MemoryLink(this.hub, signal, this.#cut);
    const runtime = { clusterName, clock, random, log, count: ignore, stopping: signal };
    const agent = new Agent({
      ...runtime,
      link: this.options.link?.(runtime) ?? link,
      cluster: memoryPort(this.cluster, signal),
      version: 'stand-in',
    });
    this.#running = { agent, link, stopping };
    agent.start().catch((err: unknown) => signal.aborted || log.error({ err }, 'cannot start'));
    return this;
  }

  /** As a crash: a pass under way gets no further request through. */
  kill(): void {
    this.#running?.stopping.abort('killed');
    void this.#running?.agent.stop();
    this.#running = undefined;
  }
}
