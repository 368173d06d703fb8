import { KubeError } from '#kube';
import { warn } from '../output.js';

/** An API server that has just restarted refuses requests until its RBAC and CRDs have loaded. */
const REFUSAL_PATIENCE_MS = 30_000;

/** Lets a command that polls ride out an outage, while a wrong token or a missing right still ends it. */
export class Outages {
  #polled = false;
  #failing = false;
  #refusedSinceMs?: number;

  /** Gives the error in place of the result if it is worth trying again, and throws it if not. */
  async tolerate<T>(read: () => Promise<T>): Promise<T | KubeError> {
    const first = !this.#polled;
    this.#polled = true;
    try {
      const result = await read();
      [this.#failing, this.#refusedSinceMs] = [false, undefined];
      return result;
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      this.#refusedSinceMs = error.transient ? undefined : (this.#refusedSinceMs ?? Date.now());
      if (this.#refusedSinceMs && (first || Date.now() - this.#refusedSinceMs > REFUSAL_PATIENCE_MS))
        throw error;
      if (!this.#failing) warn(`${error.message}; trying again`);
      this.#failing = true;
      return error;
    }
  }
}
