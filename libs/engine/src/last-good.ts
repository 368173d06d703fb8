import { ANNOTATIONS, type KubeObject, type PolicyRollout, type RolloutRecord } from '#api';
import { renderPolicy, type PolicyContent } from '#targeting';
import type { Entry } from './catalog.js';
import type { Ports } from './ports.js';
import { failedAs } from './store-error.js';

type Restored = ReadonlyMap<string, PolicyContent>;

/** Keeps each member of the last Succeeded rollout, with its overrides. */
export class LastGood {
  readonly #restored = new WeakMap<Entry['content'], { revision: string; members: Restored }>();

  constructor(private readonly ports: Ports) {}

  /** Call this before storing the record that names them. */
  async save(
    stored: PolicyRollout,
    record: RolloutRecord,
    { content }: Entry,
    signal: AbortSignal,
  ): Promise<void> {
    const { namespace } = stored.metadata;
    for (const [policy, { source }] of content.members) {
      const kept = { root: essentials(source.root), overrides: source.overrides.map(essentials) };
      try {
        await this.ports.revisions.save(
          stored,
          { revision: record.revision, round: record.bookkeeping.round, source: kept },
          signal,
        );
      } catch (err) {
        if (!failedAs(err, 'Refused')) throw err;
        this.ports.log.warn({ namespace, policy, err }, 'cannot keep a policy for rollback');
      }
    }
  }

  /** Deletes all that the rollout has stored, but for one revision. */
  async prune(stored: PolicyRollout, keep: string | undefined, signal: AbortSignal): Promise<void> {
    for (const entry of await this.ports.revisions.list(stored, signal)) {
      if (entry.revision !== keep) await this.ports.revisions.delete(stored, entry, signal);
    }
  }

  /** By member name. A member that was made again since is another policy, with no way back. */
  async render(stored: PolicyRollout, revision: string, { targeting, content }: Entry): Promise<Restored> {
    const known = this.#restored.get(content);
    if (known?.revision === revision) return known.members;
    const members = new Map<string, PolicyContent>();
    for (const data of await this.ports.revisions.read(stored, revision)) {
      const { name, uid } = data.root.metadata;
      if (content.members.get(name)?.source.root.metadata.uid !== uid) continue;
      members.set(name, await renderPolicy(targeting, data, this.ports.rendering));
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
