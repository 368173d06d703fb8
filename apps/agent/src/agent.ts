import { KINDS, type ManagedCluster, type Policy, type Unstructured } from '#api';
import { directCluster } from './cluster/direct.js';
import { prepareCluster } from './cluster/preparation.js';
import { Watches } from './cluster/watches.js';
import { follow, type Context } from './context.js';
import { ClusterStatus } from './hub/cluster-status.js';
import { Heartbeat } from './hub/heartbeat.js';
import { Keyring } from './hub/keyring.js';
import { Replicas, type HubCaches } from './hub/replicas.js';
import { Reporter } from './hub/reporter.js';
import type { Readings } from './metrics.js';
import { BareReconciler } from './policies/bare-reconciler.js';
import { isCopy, LocalCopies } from './policies/local-copies.js';
import { PolicyReconciler } from './policies/reconciler.js';
import { originOf } from './policies/replica.js';
import { Results } from './policies/results.js';
import type { Services } from './policies/services.js';
import { Pruner } from './pruning/pruner.js';
import type { EvaluatorTools } from './templates/evaluator.js';
import { Evaluators } from './templates/evaluators.js';
import { isNative } from './templates/template-kinds.js';
import { TemplateStore } from './templates/template-store.js';
import { WorkQueue } from './work-queue.js';

/** Wires the parts together: which change wakes which policy, and what starts before what. */
export class Agent {
  /** Whether it can enforce. That takes its own cluster, and not the hub. */
  ready = false;
  readonly #caches: HubCaches;
  readonly #services: Services;
  readonly #copies: LocalCopies;
  readonly #keyring: Keyring;
  readonly #clusterStatus: ClusterStatus;
  readonly #heartbeat: Heartbeat;
  readonly #reporter: Reporter;
  readonly #passes: WorkQueue;
  readonly #search: WorkQueue;

  constructor(
    private readonly context: Context,
    count: EvaluatorTools['count'],
  ) {
    const { clusterName, log } = context;
    const caches = (this.#caches = {
      policies: follow<Policy>(context, 'hub', KINDS.Policy, { namespace: clusterName }),
      cluster: follow<ManagedCluster>(context, 'hub', KINDS.ManagedCluster, {
        fieldSelector: `metadata.name=${clusterName}`,
      }),
    });
    this.#copies = new LocalCopies(context);
    this.#keyring = new Keyring(context, () => this.#wakeAll());
    this.#clusterStatus = new ClusterStatus(context, caches.cluster);
    this.#heartbeat = new Heartbeat(context, caches);
    this.#reporter = new Reporter(context, caches.policies, (...stored) =>
      this.#heartbeat.noteReport(...stored),
    );
    const services = (this.#services = this.#createServices(count));

    const policies = new PolicyReconciler(services, this.#copies, this.#reporter);
    const bare = new BareReconciler(services);
    this.#passes = new WorkQueue(log, 'cannot evaluate a policy', (key) =>
      (key.includes('/') ? bare : policies).reconcile(key),
    );
    this.#search = new WorkQueue(log, 'cannot look for templates of other kinds', async () => {
      await services.store.findForeign();
      return undefined;
    });
  }

  get readings(): Readings {
    const { tools, results } = this.#services;
    const hubConnected = this.#caches.policies.health.connected;
    return { hubConnected, watches: tools.watches.size, reports: results.list() };
  }

  /** Waits for the cluster for as long as that takes, and rejects only on what an operator has to mend. */
  async start(): Promise<void> {
    const { replicas, store, results } = this.#services;
    const copies = this.#copies;
    await prepareCluster(this.context);
    await copies.cache.start().synced;
    for (const replica of copies.list()) {
      replicas.restore({ name: replica.metadata.name, replica, origin: originOf(replica) });
      results.record(replica.metadata.name, replica.status);
    }
    copies.cache.onChange((next, previous, source) => {
      if (!previous || !isCopy(previous) || source === 'write') return;
      if (!next) replicas.abandon(previous.metadata.name);
      this.#passes.add(previous.metadata.name);
    });
    await store.start();

    this.#caches.cluster.start();
    this.#caches.policies.start();
    this.#search.add('foreign kinds');
    const queues = [this.#heartbeat.queue, this.#reporter.queue, this.#passes, this.#search];
    for (const part of [replicas, this.#keyring, this.#clusterStatus, ...queues]) part.start();
    this.ready = true;
    this.context.log.info('ready');
  }

  /** Lets passes under way record what they have created. */
  async stop(): Promise<void> {
    const { replicas, tools } = this.#services;
    this.ready = false;
    for (const { queue } of [replicas, this.#reporter, this.#heartbeat, this.#keyring, this.#clusterStatus]) {
      void queue.stop();
    }
    void this.#search.stop();
    await this.#passes.stop();
    tools.watches.close();
  }

  #createServices(count: EvaluatorTools['count']): Services {
    const { context } = this;
    const wake = (name: string): void => this.#passes.add(name);
    const tools: EvaluatorTools = {
      direct: directCluster(context.local, context.discovery),
      watches: new Watches(context.local),
      log: context.log,
      decryptionKeys: (options) => this.#keyring.keys(options),
      keyVersion: () => this.#keyring.version,
      count,
    };
    const store = new TemplateStore(context, (template, exists) => this.#hear(template, exists));
    const census = {
      store,
      replicas: new Replicas(context, this.#caches, wake),
      evaluators: new Evaluators(tools, (template) =>
        this.#hear(store.get(template, template.metadata.name), false),
      ),
    };
    return { ...census, context, tools, wake, pruner: new Pruner(census, tools), results: new Results(wake) };
  }

  #hear(template: Unstructured | undefined, exists: boolean): void {
    if (!template) return;
    const { store, replicas } = this.#services;
    const owner = store.ownerOf(template);
    if (owner && exists) replicas.restore({ name: owner, origin: originOf(template) });
    if (owner || isNative(template)) this.#passes.add(owner ?? BareReconciler.keyOf(template));
  }

  #wakeAll(): void {
    for (const template of this.#services.store.all(KINDS.ConfigurationPolicy)) this.#hear(template, false);
  }
}
