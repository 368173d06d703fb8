import { isKind, KINDS, PRUNE_FINALIZER, type ConfigurationPolicy, type Unstructured } from '#api';
import { Superseded } from '../cluster/superseded.js';
import { bareVersion } from '../templates/bare-version.js';
import { pruneBehaviorOf } from '../templates/inventory.js';
import { soonest } from '../work-queue.js';
import type { Services } from './services.js';

/** Evaluates the templates of native kinds in the agent's namespace that no Policy owns. */
export class BareReconciler {
  /** By key: the UID that the evaluator's memory belongs to. */
  readonly #uids = new Map<string, string | undefined>();

  constructor(private readonly services: Services) {}

  /** A replica's name has no slash, so both can share a queue. */
  static keyOf({ kind, metadata }: Unstructured): string {
    return `${kind}/${metadata.name}`;
  }

  async reconcile(key: string): Promise<number | undefined> {
    const { store, evaluators, results } = this.services;
    const [kind = '', name = ''] = key.split('/');
    const identity = { apiVersion: KINDS.ConfigurationPolicy.apiVersion, kind, metadata: { name } };
    const template = store.get(identity, name);
    const isOwned = template && store.ownerOf(template) !== undefined;
    const isKnown = this.#uids.has(key);
    if (!isOwned && isKnown && this.#uids.get(key) !== template?.metadata.uid) evaluators.drop(identity);
    this.#uids.delete(key);
    try {
      if (!template || isOwned) return undefined;
      this.#uids.set(key, template.metadata.uid);
      return await (template.metadata.deletionTimestamp
        ? this.#finalize(template)
        : this.#evaluate(template));
    } catch (error) {
      if (error instanceof Superseded) return undefined;
      throw error;
    } finally {
      results.announce([name]);
    }
  }

  async #evaluate(found: Unstructured): Promise<number | undefined> {
    const { store, evaluators, pruner, context } = this.services;
    const evaluator = evaluators.for(found);
    const prunes = isKind(found, KINDS.ConfigurationPolicy) && behaviorOf(found) !== 'None';
    const template = await store.setFinalizer(found, prunes);
    const version = bareVersion(template);
    const mayWrite = (): boolean => {
      const live = store.get(template, template.metadata.name);
      return live !== undefined && bareVersion(live) === version && !context.stopping.aborted;
    };
    try {
      const reported = true;
      await evaluator.run({
        definition: template,
        version,
        reported,
        waiting: false,
        mayWrite,
        createdBySiblings: () => [],
      });
      const rows = evaluators.configuration(template)?.leftovers ?? [];
      const unfinished = await pruner.prune({ template, rows, version, mayWrite });
      return soonest(evaluator.dueInMs, unfinished?.retryInMs);
    } finally {
      await store.saveStatus(template, evaluator.status);
    }
  }

  async #finalize(template: Unstructured): Promise<number | undefined> {
    const { store, evaluators, pruner, context } = this.services;
    const evaluator = evaluators.configuration(template);
    evaluators.suspend(template);
    const asked = template.metadata.finalizers?.includes(PRUNE_FINALIZER);
    if (evaluator && asked && !(await this.#isUninstalling())) {
      evaluator.inventory = { ...evaluator.inventory, pruneObjectBehavior: behaviorOf(template) };
      const mayWrite = (): boolean => !context.stopping.aborted;
      const unfinished = await pruner.prune({
        template,
        rows: evaluator.inventory.objects,
        version: 'deleted',
        mayWrite,
      });
      if (unfinished) {
        evaluator.terminating = true;
        await store.saveStatus(template, evaluator.status);
        return unfinished.retryInMs;
      }
    }
    await store.setFinalizer(template, false);
    return undefined;
  }

  /** Deleting the CRD or the agent's namespace deletes every policy, and is no order to prune. */
  async #isUninstalling(): Promise<boolean> {
    const { cluster, clusterName: name } = this.services.context;
    const namespace = await cluster.get(KINDS.Namespace, { name });
    return (
      Boolean(namespace?.metadata.deletionTimestamp) || !(await cluster.isServed(KINDS.ConfigurationPolicy))
    );
  }
}

function behaviorOf(template: Unstructured): ReturnType<typeof pruneBehaviorOf> {
  return pruneBehaviorOf((template as ConfigurationPolicy).spec);
}
