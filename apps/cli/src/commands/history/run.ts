import { rolloutDetail, type RolloutDetail } from '#steering';
import { connected } from '../../connection.js';
import { parseName } from '../../names.js';
import { print } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { readRollout } from '../../steering/rollouts.js';
import { shortDuration, wholeSeconds } from '../../steering/times.js';
import { statusCell, table, type Cell } from '../../table.js';

const SHORT_ID = 8;

export function run(name: string, options: SteeringOptions): Promise<void> {
  const subject = parseName(name);
  return connected(options, async (connection) => {
    const rollout = rolloutDetail(await readRollout(connection, subject), new Date());
    const { timeline, history } = rollout;
    await print(options, { timeline, history }, () => `${rolloutsTable(rollout)}\n\n${eventsTable(rollout)}`);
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
  const rows = timeline.map(({ at, rolloutUID, type, by, message }) => [
    wholeSeconds(at),
    rolloutUID.slice(0, SHORT_ID),
    statusCell(type),
    by,
    message,
  ]);
  return table(['TIME', 'ROLLOUT', 'EVENT', 'BY', 'MESSAGE'], rows);
}
