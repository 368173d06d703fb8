import { CopyFault } from '../fault.js';

/** What all the overrides together may spend on one cluster's copy of one policy. */
export const OVERRIDE_LIMITS = {
  steps: 250_000,
  patches: 10_000,
  copiedEntries: 1_000_000,
  addedBytes: 1_048_576,
  templateSteps: 500_000,
} as const;

const REMEDIES: Record<keyof typeof OVERRIDE_LIMITS, string> = {
  steps: 'JSONPath steps; use fewer ".." and nested filters',
  patches: 'patch operations; narrow the select',
  copiedEntries: 'entries in the lists and maps that their paths pass through; replace a large one whole',
  addedBytes: 'bytes of added values; patch in less',
  templateSteps: 'steps for the templates in their values; simplify those',
};

/** For the work that steps price too low. Nothing else runs while one override is applied to one object. */
const RULE_SECONDS = 1;
/** The processor's clock is slow to read, so it is read only this often. */
const CHECK_EVERY_MS = 10;

export class Budget {
  #checkedAtMs = performance.now();
  #timedFrom: NodeJS.CpuUsage | undefined;
  readonly #left: Record<keyof typeof OVERRIDE_LIMITS, number> = { ...OVERRIDE_LIMITS };
  /** Those whose compiling has been paid for. */
  readonly patterns = new Set<string>();

  beginRule(): void {
    this.#checkedAtMs = performance.now();
    this.#timedFrom = undefined;
  }

  #checkTime(): void {
    if (performance.now() < this.#checkedAtMs + CHECK_EVERY_MS) return;
    this.#checkedAtMs = performance.now();
    if (process.cpuUsage((this.#timedFrom ??= process.cpuUsage())).user < RULE_SECONDS * 1e6) return;
    throw new CopyFault(`it takes more than ${RULE_SECONDS} s on one object; simplify its values`, true);
  }

  spend(what: keyof typeof OVERRIDE_LIMITS, amount = 1): void {
    this.#checkTime();
    this.#left[what] -= amount;
    if (this.#left[what] < 0) {
      throw new CopyFault(`the overrides need more than ${OVERRIDE_LIMITS[what]} ${REMEDIES[what]}`, true);
    }
  }
}
