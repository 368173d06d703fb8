import type { AgentProfile, SignOfLife } from '#protocol';
import type { Context } from '../context.js';
import type { HubLink } from './link.js';

const SILENCE_SLACK_MS = 5000;

/** `Unknown` until the hub has answered. `Yielded`: another agent has this cluster's name. */
export type SeatState = 'Unknown' | 'Held' | 'Yielded';

/**
 * Lets one agent at a time work under a cluster's name. The one that holds the Lease keeps it until it falls
 * silent. An agent on the holder's own cluster is first taken for its successor, so a restart waits for nothing.
 */
export class Seat {
  state: SeatState = 'Unknown';
  /** The UID that tells this cluster from others, a slash, and something that tells this process from others. */
  #instance = '';
  #beat = 0;
  /** The last beat seen of each other instance, and since when it has stood. */
  readonly #others = new Map<string, { beat: number; sinceMs: number; isAlive: boolean }>();
  #rival?: { instance: string; heardAtMs: number };
  #conflict?: string;

  /** `onChange` runs when `state` or `conflict` changes. */
  constructor(
    private readonly context: Context,
    private readonly link: HubLink,
    readonly agent: AgentProfile,
    private readonly onChange: () => void,
  ) {}

  /** What to tell an operator while two agents run under this name. */
  get conflict(): string | undefined {
    return this.#conflict;
  }

  identify(clusterUid: string): void {
    this.#instance = `${clusterUid}/${this.context.random().toString(36).slice(2, 10)}`;
  }

  /** Gives a sign of life, unless another agent has the seat. */
  async renew({ proven }: { proven: boolean }): Promise<void> {
    const instance = this.#instance;
    const beat = ++this.#beat;
    const sign = { agent: this.agent, instance, beat, proof: proven ? `${instance}/${beat}` : undefined };
    try {
      let holder = instance;
      let before = await this.link.renew(sign, holder);
      if (before.instance && before.instance !== holder && this.#maySucceed(before.instance, before)) {
        before = await this.link.renew(sign, (holder = before.instance));
      }
      if ((before.instance ?? holder) === holder) return this.#hold(before);
      this.#become('Yielded', this.#describe(before.instance, 'This one stands back and enforces nothing.'));
      await this.link.contest(instance);
    } catch (error) {
      // A hub that shows its assignments and refuses the Lease has shown no rival.
      if (this.state === 'Unknown' && this.link.connected) this.#become('Held');
      throw error;
    }
  }

  get #silenceMs(): number {
    return 2 * this.link.leaseDurationMs + SILENCE_SLACK_MS;
  }

  #maySucceed(holder: string, { beat = 0 }: SignOfLife): boolean {
    const nowMs = this.context.clock.monotonic();
    const known = this.#others.get(holder);
    // A restore of the hub can bring back an earlier beat, but only a living agent makes a later one.
    const seen = known && beat <= known.beat ? known : { beat, sinceMs: nowMs, isAlive: known !== undefined };
    this.#others.set(holder, seen);
    return nowMs - seen.sinceMs >= this.#silenceMs || (this.#isHere(holder) && !seen.isAlive);
  }

  #hold({ rival }: SignOfLife): void {
    const nowMs = this.context.clock.monotonic();
    if (rival && rival !== this.#instance) this.#rival = { instance: rival, heardAtMs: nowMs };
    if (this.#rival && nowMs - this.#rival.heardAtMs > this.#silenceMs) this.#rival = undefined;
    this.#become('Held', this.#rival && this.#describe(this.#rival.instance, 'The other one stands back.'));
  }

  #isHere(instance: string): boolean {
    return clusterOf(instance) === clusterOf(this.#instance);
  }

  #describe(other = '', consequence: string): string {
    const where = this.#isHere(other)
      ? 'on the same cluster'
      : `on the cluster whose kube-system namespace has UID ${clusterOf(other)}`;
    const remedy = 'Stop one of them, or join its cluster under a name of its own.';
    return `A second agent runs as ${this.context.clusterName}, ${where}. ${consequence} ${remedy}`;
  }

  #become(state: SeatState, conflict?: string): void {
    if (state === this.state && conflict === this.#conflict) return;
    const { log } = this.context;
    if (conflict) log.error({ conflict }, 'two agents run under one cluster name');
    else if (this.#conflict) log.info({}, 'this is the only agent under its cluster name again');
    this.state = state;
    this.#conflict = conflict;
    this.onChange();
  }
}

function clusterOf(instance: string): string | undefined {
  return instance.split('/')[0];
}
