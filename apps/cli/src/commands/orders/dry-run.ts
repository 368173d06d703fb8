import { allItems } from '#kube';
import { listOf, plural } from '#planner/words';
import { policiesOf, type RollbackEffect } from '#steering';
import { mayLookUp } from '#steering/revision-diff';
import { rollbackEffect } from '#steering/rollback-effect';
import { readReplica, renderPolicy } from '#targeting';
import { paint } from '../../colour.js';
import type { Connection } from '../../connection.js';
import { CliError } from '../../errors.js';
import { ifAllowed } from '../../live-objects.js';
import type { Subject } from '../../names.js';
import { warn } from '../../output.js';
import { describeRevisionDiff, noShelf, readRevisions } from '../../steering/revisions.js';
import { readRollout } from '../../steering/rollouts.js';

export async function rehearseRollback(
  connection: Connection,
  subject: Subject,
  order: { to?: string; rolloutUID?: string },
): Promise<RollbackEffect> {
  const rollout = await readRollout(connection, subject);
  const { targeting, copies, shelf } = await readRevisions(connection, rollout);
  if (shelf === undefined) warn(noShelf(connection));
  const policies = policiesOf(rollout).map((name) => `${connection.namespace}/${name}`);
  const replicas = await ifAllowed(allItems(connection.replicas.readAll({ policies })));
  const states = replicas?.map((replica) => readReplica(replica, undefined, Date.now(), true));
  return rollbackEffect(rollout, order, {
    targeting,
    nowMs: Date.now(),
    shelf,
    replicas: (policy) =>
      states &&
      new Map(states.filter((state) => state.policy === policy).map((state) => [state.cluster, state])),
    render: ({ source }) =>
      renderPolicy(targeting, source, copies).then(
        (content) => ({ copies: content.copies, exact: !mayLookUp(source) }),
        (error: unknown) => {
          if (!(error instanceof CliError)) throw error;
          warn(error.message);
          return { copies: new Map(), exact: false };
        },
      ),
  });
}

export function describeEffect({ message, groups, diff }: RollbackEffect): string {
  const lines = groups.map(
    ({ clusters, summary }) =>
      `  ${plural(clusters.length, 'cluster')}: ${summary} ${paint('faint', `(${listOf(clusters, 10)})`)}`,
  );
  return [
    paint(undefined, `Dry run. ${message}`),
    ...lines,
    ...(diff ? ['', describeRevisionDiff(diff)] : []),
  ].join('\n');
}
