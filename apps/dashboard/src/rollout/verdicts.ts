import type { Grid, RolloutCluster } from '#steering/rest';
import { CELL_COMPLIANCE, CELL_STATES } from '#steering/vocabulary';

type Verdicts = Pick<RolloutCluster, 'rolloutStatus' | 'compliant' | 'enforces'>;

/** Why a cluster is NonCompliant while its status finds no fault with it. */
export function explainVerdicts({ rolloutStatus, compliant, enforces }: Verdicts): string | undefined {
  if (compliant !== 'NonCompliant') return undefined;
  if (rolloutStatus === 'ToApply') return 'Nothing is enforced yet, so it still differs.';
  if (rolloutStatus !== 'Succeeded') return undefined;
  return enforces
    ? 'It passed, and has drifted since.'
    : 'The policy only informs here, so it succeeded by reporting.';
}

export function succeededYetNonCompliant({ waves }: Grid): number {
  let count = 0;
  for (const { states, compliance } of waves) {
    for (let at = 0; at < states.length; at++) {
      const succeeded = states[at] === CELL_STATES.Passed || states[at] === CELL_STATES.Soaking;
      if (succeeded && compliance[at] === CELL_COMPLIANCE.NonCompliant) count++;
    }
  }
  return count;
}
