import { ANNOTATIONS, ROLLOUT_LIMITS, type KubeObject, type PolicyRollout, type RolloutRecord } from '#api';
import { keptRevisions } from '#planner';
import {
  prunableMarks,
  renderPolicy,
  restoreCopies,
  type KeptContent,
  type RestoredCopies,
} from '#targeting';
import type { Entry } from './desired-state.js';
import { keyOf } from './keys.js';
import type { Memories } from './memory.js';
import type { Ports, StoredMember } from './ports.js';
import { failedAs } from './store-error.js';

/** Keeps the members of Succeeded rollouts, with their overrides and what their templates read, for a rollback. */
export class LastGood {
  readonly #restored = new WeakMap<Entry['content'], { since: string; copies: RestoredCopies }>();

  constructor(
    private readonly ports: Ports,
    private readonly memories: Memories,
  ) {}

  /**
   * Sees to it that the record's last good revision is in the store. Call this before storing the record. It looks
   * again at each new rollout and each sweep, and puts back what is missing for as long as this hub remembers it.
   */
  async keep(
    stored: PolicyRollout,
    record: RolloutRecord,
    { content }: Entry,
    signal: AbortSignal,
  ): Promise<void> {
    const memory = this.memories.of(keyOf(stored));
    const { revision, round = 0 } = record.lastSucceeded ?? {};
    if (revision === undefined) return;
    const occasion = `${stored.metadata.uid} ${record.rolloutUID} ${revision}`;
    if (memory.goodKeptFor === occasion) return;
    if (revision === record.revision) {
      memory.good = [...content.members.values()].map(({ source: { root, overrides }, lookups }) => ({
        revision,
        round,
        source: { root: essentials(root), overrides: overrides.map(essentials) },
        lookups: lookups?.(),
      }));
    }
    const members = memory.good.filter((member) => member.revision === revision);
    try {
      if (members.length > 0) await this.#store(stored, record, members, signal);
    } catch (err) {
      // Otherwise the rollout could never end. Only a Succeeded that is about to be recorded waits for an outage.
      if (!failedAs(err, 'Refused') && revision !== stored.status?.lastSucceeded?.revision) throw err;
      this.ports.log.warn({ rollout: keyOf(stored), err }, 'cannot keep a revision for rollback');
    }
    memory.goodKeptFor = occasion;
  }

  /** Deletes all that the rollout has stored. */
  async forget(stored: PolicyRollout, signal: AbortSignal): Promise<void> {
    const { revisions } = this.ports;
    for (const entry of await revisions.list(stored, signal)) await revisions.delete(stored, entry, signal);
  }

  /** What there is to go back to, newest first. A store that refuses to be read holds nothing. */
  async kept(stored: PolicyRollout): Promise<StoredMember[]> {
    const found = await this.ports.revisions.read(stored).catch((error: unknown) => {
      if (failedAs(error, 'Refused')) return [];
      throw error;
    });
    // What was stored at the success counts before what this hub has read since.
    const remembered = this.memories.of(keyOf(stored)).good;
    const all = [...found, ...remembered, ...found.filter(({ lookups }) => lookups)];
    const unique = new Map(
      all.map((member) => [`${member.revision} ${member.source.root.metadata.name}`, member]),
    );
    return [...unique.values()].sort((a, b) => b.round - a.round);
  }

  /** The marks of all that a member's stored revisions would prune. The store is read once for each success. */
  async prunable(stored: PolicyRollout, member: string): Promise<readonly string[]> {
    const { round } = stored.status?.lastSucceeded ?? {};
    if (round === undefined) return [];
    const memory = this.memories.of(keyOf(stored));
    const occasion = `${stored.metadata.uid} ${round}`;
    if (memory.prunable?.occasion !== occasion) {
      const marks = this.kept(stored).then((kept) =>
        kept.map(({ source: { root } }) => ({ member: root.metadata.name, marks: prunableMarks(root.spec) })),
      );
      marks.catch(() => (memory.prunable = undefined));
      memory.prunable = { occasion, marks };
    }
    return (await memory.prunable.marks).flatMap((each) => (each.member === member ? each.marks : []));
  }

  /** Each cluster's copies of its last good revision, for the rollback that the record shows. */
  async restore(stored: PolicyRollout, entry: Entry): Promise<RestoredCopies> {
    const { rollback, lastSucceeded } = stored.status ?? {};
    const since = `${stored.metadata.uid} ${rollback?.at} ${rollback?.to}`;
    const known = this.#restored.get(entry.content);
    if (known?.since === since) return known.copies;
    const kept = await this.kept(stored);
    const render = (revision: string | undefined): Promise<ReadonlyMap<string, KeptContent>> =>
      this.#render(
        kept.filter((member) => member.revision === revision),
        entry,
      );
    async function* earlier(): AsyncGenerator<ReadonlyMap<string, KeptContent>> {
      for (const revision of new Set(kept.map((member) => member.revision)))
        if (revision !== lastSucceeded?.revision) yield await render(revision);
    }
    const inputs = { ...entry, stored, replicas: (policy: string) => this.ports.transport.of(policy) };
    const copies = await restoreCopies(inputs, await render(lastSucceeded?.revision), earlier);
    this.#restored.set(entry.content, { since, copies });
    return copies;
  }

  /** By member name. A member that was made again since is another policy, with no way back. */
  async #render(
    kept: readonly StoredMember[],
    { targeting, content }: Entry,
  ): Promise<Map<string, KeptContent>> {
    const members = new Map<string, KeptContent>();
    for (const { source, lookups } of kept) {
      const { name, uid } = source.root.metadata;
      if (content.members.get(name)?.source.root.metadata.uid !== uid) continue;
      const rendered = await renderPolicy(targeting, source, this.ports.rendering, lookups);
      members.set(name, { ...rendered, isGuess: !lookups && hasLookedUp(rendered) });
    }
    return members;
  }

  async #store(
    stored: PolicyRollout,
    record: RolloutRecord,
    members: readonly StoredMember[],
    signal: AbortSignal,
  ): Promise<void> {
    const { revisions } = this.ports;
    const revision = members[0]?.revision;
    const entries = (await revisions.list(stored, signal)).sort((a, b) => b.round - a.round);
    if (entries.filter((entry) => entry.revision === revision).length >= members.length) return;
    for (const member of members) await revisions.save(stored, member, signal);
    const named = [
      revision,
      stored.status?.lastSucceeded?.revision ?? revision,
      ...keptRevisions(record).map((kept) => kept.revision),
    ];
    const kept = [...new Set([...named, ...entries.map((entry) => entry.revision)])].slice(
      0,
      ROLLOUT_LIMITS.revisions,
    );
    for (const entry of entries)
      if (!kept.includes(entry.revision)) await revisions.delete(stored, entry, signal);
  }
}

function hasLookedUp({ lookups }: KeptContent): boolean {
  if (!lookups) return false;
  const read = lookups();
  // There is no answer when they are too big to keep.
  return read === undefined || Object.keys(read).length > 0;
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
