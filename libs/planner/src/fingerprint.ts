import { ROLLOUT_LIMITS, type Bookkeeping, type RolloutInput, type RolloutRecord } from '#api';
import { everyCluster, ownReplica } from './slots.js';
import type { Snapshot } from './snapshot.js';

type Fingerprint = Bookkeeping['fingerprint'];
type Checksums = Pick<Fingerprint, 'clusters' | 'revisions'>;

/** Sums up what every cluster should hold, in constant space and in any order. The sums are stored: never alter them. */
export class FleetChecksums {
  #clusters = 0;
  #revisions = 0;

  /** @param own All that the cluster itself brings to its revision. */
  add(cluster: string, own: string, revision: string): void {
    const seed = hash(0x811c9dc5, cluster);
    this.#clusters = (this.#clusters + hash(seed, own)) >>> 0;
    this.#revisions = (this.#revisions + hash(seed, revision)) >>> 0;
  }

  get sums(): Checksums {
    return { clusters: this.#clusters.toString(16), revisions: this.#revisions.toString(16) };
  }
}

/** Whether revisions changed through a root, an override or a template's input, whatever the fleet did meanwhile. */
export function startsRollout(stored: RolloutRecord, snapshot: Snapshot): boolean {
  const before = upgraded(stored.bookkeeping.fingerprint);
  const now = snapshot.fingerprint;
  if (before.roots !== now.roots) return true;
  if (before.revisions === now.revisions) return false;
  if (before.clusters === now.clusters) return true;
  const sharedChanged =
    before.sources !== now.sources ||
    (knewDependencies(stored.bookkeeping.fingerprint) && before.dependencies !== now.dependencies) ||
    inputsChanged(stored.inputs ?? [], snapshot.facts.inputs ?? []);
  return sharedChanged && someoneIsBehind(snapshot);
}

/** 0.1.0 kept no digest of them, and they are read from the clusters' copies, of which there may have been none. */
function knewDependencies({ buckets, clusters }: Fingerprint): boolean {
  return buckets === undefined && clusters !== '0';
}

/** A cluster that joins may bring an input of its own, which is no change. Nor is one that a leaver took along. */
function inputsChanged(before: readonly RolloutInput[], now: readonly RolloutInput[]): boolean {
  if (now.length >= ROLLOUT_LIMITS.inputs) return true;
  const keyOf = ({ apiVersion, kind, namespace, name, labelSelector }: RolloutInput): string =>
    [apiVersion, kind, namespace, name, labelSelector].join(' ');
  const versions = new Map(before.map((input) => [keyOf(input), input.version]));
  // A new collection may stand for objects that were listed by name.
  const unlisted = (input: RolloutInput): string | undefined =>
    input.name === undefined && before.some(({ kind }) => kind === input.kind) ? undefined : input.version;
  return now.some((input) => (versions.get(keyOf(input)) ?? unlisted(input)) !== input.version);
}

/** Where only clusters that joined or left moved the sums, a shared input's change has changed no revision. */
function someoneIsBehind({ fleet }: Snapshot): boolean {
  return everyCluster(fleet).some((cluster) =>
    cluster.slots.some((slot) => {
      const replica = ownReplica(cluster, slot);
      return replica ? replica.revision !== slot.revision : cluster.refusal !== undefined;
    }),
  );
}

/** 0.1.0 kept the same two sums, spread over 64 pairs of 8 hex digits. */
function upgraded({ buckets, ...fingerprint }: Fingerprint): Fingerprint {
  if (buckets === undefined) return fingerprint;
  const sumOf = (half: number): string =>
    (buckets.match(/.{8}/g) ?? [])
      .reduce((sum, part, index) => (index % 2 === half ? (sum + parseInt(part, 16)) >>> 0 : sum), 0)
      .toString(16);
  return { ...fingerprint, clusters: sumOf(0), revisions: sumOf(1) };
}

/** FNV-1a with a final mix, so that sums of similar names do not cancel. */
function hash(seed: number, text: string): number {
  let value = seed;
  for (let at = 0; at < text.length; at++) value = Math.imul(value ^ text.charCodeAt(at), 0x01000193);
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  return (value ^ (value >>> 13)) >>> 0;
}
