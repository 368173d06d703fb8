import type { Forecast, ObjectDiff } from '#api';
import type { Effect } from '#protocol';
import type { DressRehearsal } from './dress-rehearsal.js';
import { forecast } from './forecast.js';
import type { Candidate } from './letting-go.js';

/** What the release's undo would leave, and what could not be undone of the release itself. */
export function undoNotesOf({ undone, cluster }: DressRehearsal, pruned: readonly Candidate[]): Forecast[] {
  if (!undone) return [];
  const changes = [
    ...cluster.writes.values(),
    ...pruned.map(({ live }) => ({ before: live, deleted: true })),
  ];
  const note = (effect: Effect, { object, reason }: ObjectDiff): Forecast =>
    forecast(effect, reason, { object: { ...object, metadata: object } });
  return [
    ...undone.beyondUndo(changes).map((row) => note('Irreversible', row)),
    ...undone.undo.leftovers.map((row) =>
      note('Stays', { ...row, reason: `would be a leftover: ${row.reason}` }),
    ),
  ];
}
