import type { KubeObject, ObjectMeta } from '#api';
import { sleep } from '#scheduling';
import type { DesiredState } from './desired-state.js';
import type { DesiredKind, Ports } from './ports.js';

type ListedKind = Exclude<DesiredKind, 'Policy'>;

/** By UID. */
type Versions = ReadonlyMap<string | undefined, string | number | undefined>;

interface Listing {
  /** The desired state's edition when the list began. Infinity until then, so that anyone may still join it. */
  edition: number;
  /** Whether the cache had caught up with it. */
  agrees: Promise<boolean>;
}

/** A list is followed by this much rest for each object, which bounds the bytes that a namespace costs a second. */
const REST_MS_PER_OBJECT = 2;
const LONGEST_REST_MS = 2000;
/** How long the watch gets to deliver what a list has shown. */
const WATCH_LAG_MS = 20;
/** Their status decides where a policy goes. For the other kinds, only the spec counts. */
const DECIDED_BY_STATUS: readonly ListedKind[] = ['Placement', 'PlacementDecision', 'PlacementRule'];

/** Checks a namespace's cached objects against a live list. One list serves every rollout that it can vouch for. */
export class LiveListings {
  /** By kind and namespace. */
  readonly #latest = new Map<string, Listing & { restsUntilMs: number }>();

  constructor(
    private readonly ports: Ports,
    private readonly desiredState: DesiredState,
  ) {}

  /**
   * Whether the cache has caught up with a list that began at `edition` or later. Infinity asks for one that has
   * yet to begin. The caller must still look whether the cache has changed under it.
   */
  async confirm(kind: ListedKind, namespace: string, edition: number, signal: AbortSignal): Promise<boolean> {
    const key = `${kind} ${namespace}`;
    const latest = this.#latest.get(key);
    const { agrees } = latest && latest.edition >= edition ? latest : this.#begin(key, kind, namespace);
    const agreed = await agrees;
    signal.throwIfAborted();
    return agreed;
  }

  /** Drops what is known. Every sweep calls this, so that nothing is kept of a namespace that is gone. */
  clear(): void {
    this.#latest.clear();
  }

  #begin(key: string, kind: ListedKind, namespace: string): Listing {
    const { clock, desired } = this.ports;
    const cached = (): Versions =>
      versionsOf(
        kind,
        (namespace ? desired.cached[kind].inNamespace(namespace) : desired.cached[kind].list()).map(
          metadataOf,
        ),
      );
    const restMs = (this.#latest.get(key)?.restsUntilMs ?? 0) - clock.monotonic();
    const compare = async (): Promise<boolean> => {
      await (restMs > 0 ? sleep(clock, restMs) : undefined);
      const before = cached();
      listing.edition = this.desiredState.edition;
      listing.restsUntilMs = clock.monotonic() + Math.min(LONGEST_REST_MS, restOf(before.size));
      let agreed = false;
      try {
        // No caller's signal may end it, since it is shared.
        const live = versionsOf(kind, await desired.listLive(kind, namespace, new AbortController().signal));
        if (!hasCaughtUp(live, before, cached())) await sleep(clock, WATCH_LAG_MS);
        return (agreed = hasCaughtUp(live, before, cached()));
      } finally {
        if (!agreed) listing.edition = -Infinity;
      }
    };
    const listing = { edition: Infinity, restsUntilMs: 0, agrees: compare() };
    this.#latest.set(key, listing);
    return listing;
  }
}

/** A small list is cheaper than any wait. */
function restOf(objects: number): number {
  return objects < 10 ? 0 : objects * REST_MS_PER_OBJECT;
}

function metadataOf({ metadata }: KubeObject): ObjectMeta {
  return metadata;
}

function versionsOf(kind: ListedKind, objects: readonly ObjectMeta[]): Versions {
  const field = DECIDED_BY_STATUS.includes(kind) ? 'resourceVersion' : 'generation';
  return new Map(objects.map((metadata) => [metadata.uid, metadata[field]]));
}

/** The list was taken between the two states of the cache, so each object must be as in one of them. */
function hasCaughtUp(live: Versions, before: Versions, after: Versions): boolean {
  return [...live.keys(), ...before.keys()].every(
    (uid) => live.get(uid) === before.get(uid) || live.get(uid) === after.get(uid),
  );
}
