import type { AddOnPlacementScore } from '#api';

export interface Score {
  name: string;
  value: number;
}

/** Add-on scores by cluster, as they stand at one moment. */
export class AddOnScores {
  /** When the first of the scores that were read runs out. */
  firstExpiryMs = Infinity;
  readonly #byKey: Map<string, AddOnPlacementScore>;

  constructor(
    objects: readonly AddOnPlacementScore[],
    private readonly nowMs: number,
  ) {
    this.#byKey = new Map(
      objects.map((object) => [`${object.metadata.namespace}/${object.metadata.name}`, object]),
    );
  }

  read(cluster: string, resourceName: string): Score[] {
    const status = this.#byKey.get(`${cluster}/${resourceName}`)?.status;
    const expiryMs = status?.validUntil ? Date.parse(status.validUntil) : Infinity;
    if (!(expiryMs > this.nowMs)) return [];
    this.firstExpiryMs = Math.min(this.firstExpiryMs, expiryMs);
    return status?.scores ?? [];
  }
}

export const NO_SCORES = new AddOnScores([], 0);
