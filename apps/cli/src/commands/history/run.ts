import { KINDS, type PolicyRollout } from '#api';
import { rolloutDetail, type RolloutDetail } from '#steering';
import { connected } from '../../connection.js';
import { ifAllowed } from '../../live-objects.js';
import { parseName } from '../../names.js';
import { print } from '../../output.js';
import { noRollout, rolloutRef } from '../../steering/rollouts.js';
import { shortDuration, wholeSeconds } from '../../steering/times.js';
import { statusCell, table, type Cell } from '../../table.js';
import { printAudits, readAudits, SHORT_ID, sinceMsOf, type HistoryOptions } from './audit.js';

/** A NAME alone is answered from its PolicyRollout, for as long as there is one. All else is from audit records. */
export function run(name: string | undefined, options: HistoryOptions): Promise<void> {
  const subject = name === undefined ? undefined : parseName(name);
  const sinceMs = sinceMsOf(options);
  const { output, allNamespaces, since, annotation } = options;
  return connected(options, async (connection) => {
    const read = (): ReturnType<typeof readAudits> => readAudits(connection, subject, options, sinceMs);
    if (!subject || output === 'csv' || allNamespaces || since || annotation)
      return printAudits(await read(), options, sinceMs);
    const stored = await connection.client.get<PolicyRollout>(
      KINDS.PolicyRollout,
      rolloutRef(connection, subject),
    );
    if (!stored) {
      const audits = await ifAllowed(read());
      if (!audits?.length) throw noRollout(connection, subject);
      return printAudits(audits, options, sinceMs);
    }
    const rollout = rolloutDetail(stored, new Date());
    const { timeline, history } = rollout;
    await print(
      { output },
      { timeline, history },
      () => `${rolloutsTable(rollout)}\n\n${eventsTable(rollout)}`,
    );
  });
}

function rolloutsTable(current: RolloutDetail): string {
  const past = current.history.filter(({ rolloutUID }) => rolloutUID !== current.rolloutUID);
  const rows = [{ ...current, outcome: current.reason }, ...past].map(
    ({ rolloutUID, revision, startedAt, finishedAt, outcome, message }): Cell[] => [
      rolloutUID,
      revision?.slice(0, SHORT_ID),
      startedAt && wholeSeconds(startedAt),
      startedAt && finishedAt && shortDuration(Date.parse(finishedAt) - Date.parse(startedAt)),
      statusCell(outcome),
      message,
    ],
  );
  return table(['ROLLOUT', 'REVISION', 'STARTED', 'TOOK', 'OUTCOME', 'MESSAGE'], rows);
}

function eventsTable({ timeline }: RolloutDetail): string {
  const rows = timeline.map(({ at, rolloutUID, type, by, reason, message }) => [
    wholeSeconds(at),
    rolloutUID.slice(0, SHORT_ID),
    statusCell(type),
    by,
    reason ? `${message}: ${reason}` : message,
  ]);
  return table(['TIME', 'ROLLOUT', 'EVENT', 'BY', 'MESSAGE'], rows);
}
