import { KINDS, type ConfigurationPolicy, type Unstructured } from '#api';
import { CAPABILITIES, type Report } from '#protocol';
import type { ManagedClusterPort } from './cluster/port.js';
import { ClusterWriter } from './cluster/writer.js';
import type { Context, Runtime } from './context.js';
import { HealthMonitors } from './health/monitors.js';
import { Deliveries } from './hub/deliveries.js';
import { Heartbeat } from './hub/heartbeat.js';
import { Keyring } from './hub/keyring.js';
import type { HubEvent, HubLink } from './hub/link.js';
import { Reporter } from './hub/reporter.js';
import { Seat, type SeatState } from './hub/seat.js';
import { Soaks } from './hub/soaks.js';
import { BareReconciler } from './policies/bare-reconciler.js';
import { LocalCopies } from './policies/local-copies.js';
import { PolicyReconciler } from './policies/reconciler.js';
import { Results } from './policies/results.js';
import type { Services } from './policies/services.js';
import { prepareCluster } from './preparation.js';
import { Previewer } from './preview/previewer.js';
import { Pruner } from './pruning/pruner.js';
import { Evaluators } from './templates/evaluators.js';
import { OperatorPeers } from './templates/operator-peers.js';
import { StoredSecretHolders } from './templates/secret-holders.js';
import { isNative } from './templates/template-kinds.js';
import { TemplateStore } from './templates/template-store.js';
import { Journals } from './undo/journals.js';
import { WorkQueue } from './work-queue.js';

export interface AgentPorts extends Runtime {
  link: HubLink;
  cluster: ManagedClusterPort;
  /** The release that the agent says it is. */
  version: string;
  /** Runs when `readings.seat` or `readings.conflict` has changed. */
  onSeatChange?: () => void;
}

export interface Readings {
  hubConnected: boolean;
  watches: number;
  reports: Report[];
  /** What to tell an operator while two agents run under this cluster's name. */
  conflict?: string;
  seat: SeatState;
}

/** The agent's logic, over its ports. It wires which change wakes which policy, and what starts before what. */
export class Agent {
  /** Whether it can enforce. That takes its own cluster, and not the hub. */
  ready = false;
  readonly context: Context;
  readonly #link: HubLink;
  readonly #services: Services;
  readonly #seat: Seat;
  readonly #keyring: Keyring;
  readonly #heartbeat: Heartbeat;
  readonly #soaks = new Soaks();
  readonly #passes: WorkQueue;
  readonly #search: WorkQueue;

  constructor({ link, cluster, version, onSeatChange, ...runtime }: AgentPorts) {
    const context = { ...runtime, cluster, writer: new ClusterWriter(cluster, runtime.clusterName) };
    const profile = { version, capabilities: Object.keys(CAPABILITIES) };
    this.context = context;
    this.#link = link;
    this.#keyring = new Keyring(context, link, () => this.#wakeTemplates());
    this.#seat = new Seat(context, link, profile, () => {
      this.#resume();
      onSeatChange?.();
    });
    const reporter = new Reporter(context, link, this.#seat, (...stored) =>
      this.#heartbeat.noteReport(...stored),
    );
    const services = (this.#services = this.#createServices(reporter));

    const policies = new PolicyReconciler(services);
    const bare = new BareReconciler(services);
    this.#passes = new WorkQueue(context, 'cannot evaluate a policy', (key) =>
      (key.includes('/') ? bare : policies).reconcile(key),
    );
    this.#search = new WorkQueue(context, 'cannot look for templates of other kinds', async () => {
      await services.store.findForeign();
      return undefined;
    });
    this.#heartbeat = new Heartbeat(context, link, this.#seat, this.#soaks, {
      flush: () => reporter.flush(),
      unconfirmed: () => reporter.unconfirmed(),
      review: (policy, { afresh }) => {
        if (afresh) policies.distrust(policy);
        return this.#passes.run(policy, context.stopping);
      },
    });
  }

  get readings(): Readings {
    return {
      hubConnected: this.#link.connected,
      watches: this.context.cluster.changes.size,
      reports: this.#services.results.list(),
      conflict: this.#seat.conflict,
      seat: this.#seat.state,
    };
  }

  /** Waits for the cluster for as long as that takes, and rejects only on what an operator has to mend. */
  async start(): Promise<void> {
    const { deliveries, store, copies, reporter, results, previewer } = this.#services;
    this.#seat.identify(await prepareCluster(this.context));
    const found = await copies.start((name, exists) => {
      if (!exists) deliveries.abandon(name);
      this.#passes.add(name);
    });
    for (const { report, ...delivery } of found) {
      deliveries.restore(delivery);
      results.record(delivery.name, report);
    }
    await store.start();
    this.context.stopping.throwIfAborted();

    this.#link.start((event) => this.#hear(event));
    this.#search.add('foreign kinds');
    deliveries.start();
    for (const { queue } of [this.#heartbeat, this.#keyring, reporter, previewer]) queue.start();
    this.#passes.start();
    this.#search.start();
    this.ready = true;
    this.context.log.info({}, 'ready');
  }

  /** Call it once `stopping` has aborted. It lets passes under way record what they have created. */
  async stop(): Promise<void> {
    const { deliveries, reporter, previewer } = this.#services;
    this.ready = false;
    for (const { queue } of [deliveries, reporter, previewer, this.#heartbeat, this.#keyring])
      void queue.stop();
    void this.#search.stop();
    await this.#passes.stop();
    this.context.cluster.changes.close();
  }

  #createServices(reporter: Reporter): Services {
    const { context } = this;
    const link = this.#link;
    const wake = (name: string): void => this.#passes.add(name);
    const store = new TemplateStore(context, (template, exists) => this.#hearTemplate(template, exists));
    const secretHolders = new StoredSecretHolders(
      context,
      () => store.all(KINDS.ConfigurationPolicy) as ConfigurationPolicy[],
    );
    const tools = { ...context, keyring: this.#keyring, secretHolders };
    const deliveries = new Deliveries(context, link, this.#seat, wake);
    const wakeTemplate = (template: Unstructured): void =>
      this.#hearTemplate(store.get(template, template.metadata.name), false);
    const operators = new OperatorPeers(store, deliveries, wakeTemplate);
    const census = { store, deliveries, evaluators: new Evaluators(tools, operators, wakeTemplate) };
    const results = new Results(link, wake);
    const pruner = new Pruner(census, context);
    const journals = new Journals({ ...census, tools, pruner });
    return {
      ...census,
      context,
      reporter,
      wake,
      copies: new LocalCopies(context, link),
      pruner,
      previewer: new Previewer({ ...census, context, tools, pruner, journals, results, wake }),
      journals,
      results,
      health: new HealthMonitors(
        { ...context, soaks: this.#soaks, secretHolders },
        { ...census, results, wake },
      ),
    };
  }

  #hear(event: HubEvent): void {
    const { deliveries, reporter } = this.#services;
    switch (event.type) {
      case 'offer':
        deliveries.hear(event.policy);
        reporter.hear(event.policy);
        if (!this.#link.offered(event.policy)) this.#heartbeat.forget(event.policy);
        // The Lease will tell if that was another agent.
        if (reporter.isOverwritten(event.policy)) this.#heartbeat.wake({ urgent: true });
        return;
      case 'connected':
        deliveries.checkAll();
        return this.#heartbeat.wake({ urgent: true });
      case 'leaseDuration':
        return this.#heartbeat.wake();
      case 'keys':
        return this.#keyring.take(event.keys);
    }
  }

  /** Takes up, or lays down, the work that depends on having the seat. */
  #resume(): void {
    const { deliveries, reporter } = this.#services;
    for (const { name } of deliveries.list()) {
      deliveries.hear(name);
      reporter.hear(name);
      this.#passes.add(name);
    }
    this.#heartbeat.wake();
  }

  #hearTemplate(template: Unstructured | undefined, exists: boolean): void {
    if (!template) return;
    const { store, deliveries } = this.#services;
    const owner = store.ownerOf(template);
    if (owner && exists) deliveries.restore({ name: owner });
    if (owner || isNative(template)) this.#passes.add(owner ?? BareReconciler.keyOf(template));
  }

  #wakeTemplates(): void {
    const templates = [KINDS.ConfigurationPolicy, KINDS.OperatorPolicy].flatMap((kind) =>
      this.#services.store.all(kind),
    );
    for (const template of templates) this.#hearTemplate(template, false);
  }
}
