import { Inject, Injectable } from '@nestjs/common';
import { isTrackingKey, KINDS } from '#api';
import type { ReplicaTransport } from '#engine';
import { KubeClient, ReplicaReader } from '#kube';
import { HubCache } from '../cache/hub-cache.js';
import { WorkQueue } from '../queue/work-queue.js';
import { TRANSPORT } from './transport.module.js';

const KIND = 'tracking';

/**
 * Takes GitOps tools' tracking metadata off the replicas that OCM or an earlier release wrote. A pass rewrites
 * only those at their current revision, and a pruning sync would delete the others: the ones that keep an
 * earlier revision while they wait, are offline or are under an exception. The seal does not cover these keys.
 */
@Injectable()
export class TrackingCleaner {
  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    @Inject(TRANSPORT) private readonly transport: ReplicaTransport,
    queue: WorkQueue,
  ) {
    const tracked = new Set<string>();
    queue.register(KIND, { reconcile: (key, signal) => this.#clean(key, signal), keys: () => tracked });
    transport.onChange((next, previous) => {
      if (previous?.tracked) tracked.delete(`${previous.policy}/${previous.cluster}`);
      if (!next?.tracked) return;
      const key = `${next.policy}/${next.cluster}`;
      tracked.add(key);
      queue.enqueue(KIND, key);
    });
  }

  async #clean(key: string, signal: AbortSignal): Promise<void> {
    const [namespace, name, cluster = ''] = key.split('/');
    const policy = `${namespace}/${name}`;
    // With no root here it may be another hub's, whose agent would put the keys back.
    if (!this.cache.policies.get(policy) || !this.transport.of(policy).get(cluster)?.tracked) return;
    const live = await new ReplicaReader(this.client).read(policy, cluster, signal);
    if (!live) return;
    const { labels, annotations } = live.metadata;
    const metadata = { labels: erasing(labels), annotations: erasing(annotations) };
    await this.client.withoutReplies().patch(KINDS.Policy, live.metadata, { metadata }, { signal });
  }
}

function erasing(from: Record<string, string> = {}): Record<string, null> {
  return Object.fromEntries(Object.keys(from).flatMap((key) => (isTrackingKey(key) ? [[key, null]] : [])));
}
