import { sleep, type Clock } from '#scheduling';
import { ChannelError } from '../../../../apps/agent/src/gateway/channel.js';
import type { Callee } from '../../../../apps/agent/src/gateway/dialler.js';
import type { Session } from '../../../../apps/gateway/src/session.js';
import { Deferred } from './deferred.js';

/** How long an agent waits for an answer before it hangs up. */
const SILENCE_MS = 15_000;
const POLL_MS = 1000;

/** A stand-in for a gateway's process and its sockets. The answers come from the gateway's own `Session`. */
export class StandInGateway {
  readonly lines = new Set<Line>();
  isDown = false;
  /** It freezes at the next such thing, as `read` or `answer to read`. */
  freezesAt?: string;
  #thawed?: Deferred;

  /** @param losesItsPlace After a freeze it has fallen off the end of the log, so its hints name no policy. */
  constructor(
    private readonly onFreeze: () => void,
    readonly losesItsPlace: boolean,
  ) {}

  get isFrozen(): boolean {
    return this.#thawed !== undefined;
  }

  freeze() {
    this.freezesAt = undefined;
    this.#thawed ??= new Deferred();
    this.onFreeze();
  }

  thaw() {
    this.#thawed?.resolve();
    this.#thawed = this.freezesAt = undefined;
  }

  /** What to wait for before it gets past this point. */
  hold(point: string): Promise<void> | undefined {
    if (point === this.freezesAt) this.freeze();
    return this.#thawed?.promise;
  }
}

export interface Ends {
  clock: Clock;
  cluster: string;
  gateway: StandInGateway;
  session: Session;
  callee: Callee;
  /** Runs for each request that the gateway has carried out. */
  onAnswer(request, result, sentAtMs: number): void;
  /** Runs as an answer reaches the agent. */
  onDelivery(request, result, sentAtMs: number): void;
}

/** One connection. What an agent has sent is carried out even if the agent has hung up since. */
export class Line {
  readonly #ending = new Deferred();
  readonly #waiting = new Set<(error: Error) => void>();
  /** The policy of the last request, if that was a read. A second read of it is a confirmation. */
  #lastRead?: string;
  #work: Promise<unknown> = Promise.resolve();

  constructor(readonly ends: Ends) {
    ends.gateway.lines.add(this);
  }

  get ended(): Promise<void> {
    return this.#ending.promise;
  }

  get #isOpen(): boolean {
    return this.ends.gateway.lines.has(this);
  }

  close() {
    this.ends.gateway.lines.delete(this);
    for (const reject of this.#waiting) reject(new ChannelError('closed'));
    this.#ending.resolve();
  }

  async hint(policies?: string[]) {
    const { gateway, clock } = this.ends;
    // After a freeze it has first to read the log.
    const thawed = gateway.hold('hint');
    await thawed?.then(() => sleep(clock, POLL_MS));
    if (this.#isOpen) this.ends.callee.onChanged(thawed && gateway.losesItsPlace ? undefined : policies);
  }

  call(type: string, fields: object): Promise<object> {
    if (!this.#isOpen) return Promise.reject(new ChannelError('closed'));
    const { clock, session, onAnswer, onDelivery } = this.ends;
    const [request, sentAtMs] = [asSent({ type, ...fields }), clock.now()];
    const { promise, resolve, reject } = new Deferred<object>();
    this.#waiting.add(reject);
    const policy = type === 'read' ? request.policy : undefined;
    const what = policy && policy === this.#lastRead ? 'confirmation' : type;
    this.#lastRead = policy;
    const carryOut = async () => {
      await this.#pass(what);
      const result = asSent(await session.answer(request));
      onAnswer(request, result, sentAtMs);
      await this.#pass(`answer to ${what}`);
      if (this.#isOpen) onDelivery(request, result, sentAtMs);
      return result;
    };
    this.#work = this.#work
      .then(carryOut)
      .then(resolve, (error: Error) => reject(new ChannelError(error.message)))
      .then(() => this.#waiting.delete(reject));
    return promise;
  }

  async #pass(point: string) {
    const thawed = this.ends.gateway.hold(point);
    if (!thawed) return;
    const cancel = this.ends.clock.after(SILENCE_MS, () => this.close());
    await thawed;
    cancel();
  }
}

function asSent<T>(message: T): T {
  return JSON.parse(JSON.stringify(message));
}
