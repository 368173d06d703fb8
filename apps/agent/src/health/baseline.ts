import type { Finding } from '#health';
import type { HealthRecord } from './record.js';
import type { Sighting } from './survey.js';

/** In place of a generation: it counts only because nobody knows how it was before the release. */
const ASSUMED = 0;

export interface Circumstances {
  /** The record so far, of this release or the one before. */
  earlier: HealthRecord | undefined;
  /** It is the same change as before: a retry, or the same release under other entries. */
  continues: boolean;
  /** The release has been applied, and is in trouble, so it is too late to see how things were. */
  isLate: boolean;
}

/**
 * Which of the watched workloads must be Healthy from now on. One that an unproven release broke still must:
 * otherwise a retry, or a second try that is just as bad, would pass for the very reason that the first failed.
 */
export function takeBaseline(
  watched: ReadonlyMap<string, Sighting>,
  { earlier, continues, isLate }: Circumstances,
): Record<string, number> {
  const owed = (continues || !earlier?.soaked ? earlier?.baseline?.workloads : undefined) ?? {};
  const workloads: Record<string, number> = {};
  for (const [key, { finding, generation }] of watched) {
    if (finding.state === 'Healthy') workloads[key] = generation;
    else if (owed[key]) workloads[key] = owed[key];
    else if (isLate) workloads[key] = ASSUMED;
  }
  return workloads;
}

/** A watched workload that falters with no edit of its own is not on its way anywhere. It has been broken. */
export function againstBaseline({ finding, generation }: Sighting, healthyAt: number | undefined): Finding {
  return finding.state === 'Progressing' && generation === healthyAt
    ? { ...finding, state: 'Degraded' }
    : finding;
}
