import { revisionsOf, shortRevision, type Revision } from '#steering';
import { diffRevisions } from '#steering/revision-diff';
import { connected } from '../../connection.js';
import { CliError } from '../../errors.js';
import { parseName } from '../../names.js';
import { print } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { describeRevisionDiff, noShelf, readRevisions } from '../../steering/revisions.js';
import { readRollout } from '../../steering/rollouts.js';
import { wholeSeconds } from '../../steering/times.js';
import { table } from '../../table.js';

export function run(
  name: string,
  compared: { from: string; to: string } | undefined,
  options: SteeringOptions,
): Promise<void> {
  const subject = parseName(name);
  return connected(options, async (connection) => {
    const rollout = await readRollout(connection, subject);
    if (compared === undefined || rollout.status === undefined) {
      const items = revisionsOf(rollout);
      return print(options, { items }, () => describeRevisions(items));
    }
    const { shelf } = await readRevisions(connection, rollout);
    if (shelf === undefined) throw new CliError(`${noShelf(connection)}.`);
    const diff = await diffRevisions(rollout.status, compared, shelf);
    return print(options, diff, () => describeRevisionDiff(diff));
  });
}

function describeRevisions(revisions: readonly Revision[]): string {
  if (revisions.length === 0) return 'The hub has not started this rollout yet.';
  const rows = revisions.map(({ revision, succeededAt, rolloutUID, current, restored }, index) => [
    shortRevision(revision),
    succeededAt && wholeSeconds(succeededAt),
    rolloutUID,
    [current && 'current', index === 1 && 'previous', restored && 'restored by a rollback']
      .filter(Boolean)
      .join(', '),
  ]);
  return table(['REVISION', 'SUCCEEDED', 'ROLLOUT', ''], rows);
}
