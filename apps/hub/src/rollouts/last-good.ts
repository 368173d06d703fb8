import { Inject, Injectable } from '@nestjs/common';
import { ANNOTATIONS, digest, KINDS, type KubeObject, type PolicyRollout, type RolloutRecord } from '#api';
import { isAlreadyExists, KubeClient, KubeError } from '#kube';
import type { CopySource } from '#replica';
import { renderPolicy, type PolicyContent } from '#targeting';
import type { Logger } from '#telemetry';
import { LOGGER } from '../logging.js';
import { Copies } from '../rendering/copies.js';
import type { Entry } from './catalog.js';
import { ownerReference } from './records.js';

const RECORD_LABEL = 'tranche.dev/record';
const REVISION_LABEL = 'tranche.dev/revision';

interface StoredSource extends KubeObject {
  revision: number;
  data: CopySource;
}

type Restored = ReadonlyMap<string, PolicyContent>;

/** Keeps each member of the last Succeeded rollout, with its overrides, in a ControllerRevision. */
@Injectable()
export class LastGood {
  readonly #restored = new WeakMap<Entry['content'], { revision: string; members: Restored }>();

  constructor(
    private readonly client: KubeClient,
    private readonly copies: Copies,
    @Inject(LOGGER) private readonly log: Logger,
  ) {}

  /** Call this before storing the record that names them. */
  async save(
    stored: PolicyRollout,
    record: RolloutRecord,
    { content }: Entry,
    signal: AbortSignal,
  ): Promise<void> {
    const { uid = '', namespace } = stored.metadata;
    for (const [policy, { source }] of content.members) {
      const revision: StoredSource = {
        apiVersion: KINDS.ControllerRevision.apiVersion,
        kind: KINDS.ControllerRevision.kind,
        metadata: {
          name: `tranche-${digest([uid, record.revision, policy]).slice(0, 20)}`,
          namespace,
          labels: { [RECORD_LABEL]: uid, [REVISION_LABEL]: record.revision },
          ownerReferences: [ownerReference(stored)],
        },
        revision: record.bookkeeping.round,
        data: { root: essentials(source.root), overrides: source.overrides.map(essentials) },
      };
      try {
        await this.client.withoutReplies().create(KINDS.ControllerRevision, revision, { signal });
      } catch (err) {
        if (!(err instanceof KubeError) || err.transient) throw err;
        // The rollout has succeeded all the same. A rollback will hold this policy at inform.
        if (!isAlreadyExists(err))
          this.log.warn({ namespace, policy, err }, 'cannot keep a policy for rollback');
      }
    }
  }

  /** Deletes all that the rollout has stored, but for one revision. */
  async prune(stored: PolicyRollout, keep: string | undefined, signal: AbortSignal): Promise<void> {
    const labelSelector = `${RECORD_LABEL}=${stored.metadata.uid}${keep ? `,${REVISION_LABEL}!=${keep}` : ''}`;
    const options = { namespace: stored.metadata.namespace, labelSelector, metadataOnly: true, signal };
    for (const { metadata } of await this.client.list(KINDS.ControllerRevision, options)) {
      await this.client.delete(KINDS.ControllerRevision, metadata, { signal });
    }
  }

  /** By member name. A member that was made again since is another policy, with no way back. */
  async render(stored: PolicyRollout, revision: string, { targeting, content }: Entry): Promise<Restored> {
    const known = this.#restored.get(content);
    if (known?.revision === revision) return known.members;
    const labelSelector = `${RECORD_LABEL}=${stored.metadata.uid},${REVISION_LABEL}=${revision}`;
    const { namespace } = stored.metadata;
    const members = new Map<string, PolicyContent>();
    for (const { data } of await this.client.list<StoredSource>(KINDS.ControllerRevision, {
      namespace,
      labelSelector,
    })) {
      const { name, uid } = data.root.metadata;
      if (content.members.get(name)?.source.root.metadata.uid !== uid) continue;
      members.set(name, await renderPolicy(targeting, data, this.copies));
    }
    this.#restored.set(content, { revision, members });
    return members;
  }
}

function essentials<T extends KubeObject>(object: T): T {
  const { name, namespace, uid, generation, labels, annotations } = object.metadata;
  const kept = { ...annotations, [ANNOTATIONS.lastApplied]: undefined };
  return {
    ...object,
    metadata: { name, namespace, uid, generation, labels, annotations: kept },
    status: undefined,
  };
}
