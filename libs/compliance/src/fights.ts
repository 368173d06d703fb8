/** A repair that is undone within this time was undone at once. */
const AT_ONCE_MS = 3000;
/** A repair that lasts this long has nothing to do with the next one. */
const LASTING_MS = 30_000;
/** Someone at a keyboard may undo a repair once or twice. */
const UNDONE_IN_A_FIGHT = 3;
const FREE_WRITES = 10;
const MAX_TRUCE_MS = 15_000;

/** One entry's claim on one object. */
export interface Stake {
  object: string;
  entry: number;
  /** A digest of what is wanted. Writing something new is no repair. */
  content: string;
}

interface Streak {
  content: string;
  wroteAtMs: number;
  /** Writes in a row, each needed as soon as it was allowed. */
  quickWrites: number;
  truceEndsAtMs: number;
  /** A write waits for that. */
  isHeld: boolean;
  /** It was written in the current evaluation. */
  isRecent: boolean;
  undone: number;
  /** Whether the last write has been seen to be undone. */
  isLost: boolean;
  /** How long the last repair that was undone had lasted. */
  lastedMs: number;
  rival?: string;
}

interface Writer {
  policy: string;
  entry: number;
  atMs: number;
}

/** Which policies wrote to each object lately. All have one field manager, so the object cannot tell. */
export class RecentWriters {
  /** In the order of their last writes. */
  readonly #byObject = new Map<string, { atMs: number; writers: Writer[] }>();

  note(object: string, writer: Writer): void {
    const others = this.of(object).filter(
      ({ policy, entry }) => policy !== writer.policy || entry !== writer.entry,
    );
    this.#byObject.delete(object);
    this.#byObject.set(object, { atMs: writer.atMs, writers: [...others, writer] });
    for (const [key, { atMs }] of this.#byObject) {
      if (atMs > writer.atMs - LASTING_MS) break;
      this.#byObject.delete(key);
    }
  }

  /** Oldest first. */
  of(object: string): Writer[] {
    return this.#byObject.get(object)?.writers ?? [];
  }
}

export interface FightOptions {
  /** How another policy's report names this one. */
  policy: string;
  writers: RecentWriters;
  /** A monotonic clock. */
  nowMs: () => number;
  onTruce: (object: string, truceMs: number) => void;
}

/** Spots the objects on which someone keeps undoing one policy's repairs, and spaces out the writes to them. */
export class Fights {
  readonly #streaks = new Map<string, Streak>();
  #startedAtMs = 0;

  constructor(private readonly options: FightOptions) {}

  /** A new revision is written at once. A fight over what it leaves unchanged goes on. */
  startEvaluation({ isNew }: { isNew: boolean }): void {
    this.#startedAtMs = this.options.nowMs();
    for (const [key, streak] of this.#streaks) {
      if (this.#startedAtMs > Math.max(wonAtMs(streak), streak.wroteAtMs + LASTING_MS))
        this.#streaks.delete(key);
      streak.isRecent = false;
      if (isNew) Object.assign(streak, { quickWrites: 0, truceEndsAtMs: 0 });
    }
  }

  /** The 10th quick write to one object brings a truce of 1 s, the 11th 2 s, and so on up to 15 s. */
  noteWrite(stake: Stake): void {
    const nowMs = this.options.nowMs();
    const last = this.#streaks.get(keyOf(stake));
    const quickWrites = last && nowMs <= last.truceEndsAtMs + AT_ONCE_MS ? last.quickWrites + 1 : 1;
    const truceMs =
      quickWrites < FREE_WRITES ? 0 : Math.min(1000 * 2 ** (quickWrites - FREE_WRITES), MAX_TRUCE_MS);
    if (truceMs > 0) this.options.onTruce(stake.object, truceMs);
    this.#streaks.set(keyOf(stake), {
      ...(last?.isLost && last.content === stake.content ? last : { undone: 0, lastedMs: 0 }),
      content: stake.content,
      wroteAtMs: nowMs,
      quickWrites,
      truceEndsAtMs: nowMs + truceMs,
      isHeld: false,
      isRecent: true,
      isLost: false,
    });
    this.options.writers.note(stake.object, { policy: this.options.policy, entry: stake.entry, atMs: nowMs });
  }

  /** The object needs a repair. True if that is the news of a fight, whose rival should now be named. */
  noteDrift(stake: Stake): boolean {
    const streak = this.#streaks.get(keyOf(stake));
    if (!streak || streak.isLost || streak.content !== stake.content) return false;
    streak.lastedMs = this.options.nowMs() - streak.wroteAtMs;
    streak.isLost = streak.lastedMs < LASTING_MS;
    if (!streak.isLost) streak.rival = undefined;
    return streak.isLost && ++streak.undone >= UNDONE_IN_A_FIGHT;
  }

  nameRival(stake: Stake, rival: string): void {
    const streak = this.#streaks.get(keyOf(stake));
    if (streak) streak.rival = rival;
  }

  /** The policies, and other entries of this one, that wrote to the object after this entry last did. */
  laterWriters({ object, entry }: Stake): string[] {
    const writers = this.options.writers.of(object);
    const own = writers.findIndex(
      (writer) => writer.policy === this.options.policy && writer.entry === entry,
    );
    const names = writers
      .slice(own + 1)
      .map((writer) =>
        writer.policy === this.options.policy
          ? `object-templates[${writer.entry}] of this policy`
          : writer.policy,
      );
    return [...new Set(names)].sort();
  }

  /** Defined for as long as the fight lasts. `agrees`: the object is as specified, for now. */
  rivalOver(stake: Stake, { agrees }: { agrees: boolean }): string | undefined {
    const streak = this.#streaks.get(keyOf(stake));
    if (!streak || streak.content !== stake.content) return undefined;
    return !agrees || this.options.nowMs() < wonAtMs(streak) ? streak.rival : undefined;
  }

  /** Content that is rendered anew, such as the time of day, must not keep its own evaluation waiting. */
  holdsBack(stake: Stake): boolean {
    const streak = this.#streaks.get(keyOf(stake));
    if (!streak || (streak.isRecent && streak.content !== stake.content)) return false;
    streak.isHeld = this.options.nowMs() < streak.truceEndsAtMs;
    return streak.isHeld;
  }

  /** When a held write may be made, or a fight is won. No watch tells of either. */
  get dueAtMs(): number {
    return [...this.#streaks.values()]
      .flatMap((streak) => [streak.isHeld ? streak.truceEndsAtMs : 0, streak.rival ? wonAtMs(streak) : 0])
      .reduce((soonest, atMs) => (atMs > this.#startedAtMs ? Math.min(soonest, atMs) : soonest), Infinity);
  }
}

/** A rival may be slow, or backing off as we do, so a repair must last twice as long as the one before. */
function wonAtMs({ wroteAtMs, lastedMs }: Streak): number {
  return wroteAtMs + AT_ONCE_MS + 2 * lastedMs;
}

function keyOf({ object, entry }: Stake): string {
  return `${entry} ${object}`;
}
