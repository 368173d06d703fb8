import { isKind, KINDS, printable, type Forecast } from '#api';
import type { ObjectRef } from '#compliance';
import { CHANGES, isChange, NOTES, type Effect } from '#protocol';

/** A replica's spec may take 1 MiB of etcd's 1.5, and its history and diffs take their share. */
const PREVIEW_BYTES = 64 * 1024;
const MAX_REASON_CHARACTERS = 1000;
const DIFF_LEFT_OUT = '# The difference is not shown: this preview is too large.';
/** What stays matters least, so it is the first to be cut. */
const ORDER: readonly string[] = ['Fails', 'Unknown', 'Irreversible', ...CHANGES, ...NOTES];

export function forecast(
  effect: Effect,
  reason: string,
  { object, ...rest }: Pick<Forecast, 'template' | 'diff' | 'fields'> & { object?: ObjectRef } = {},
): Forecast {
  const reference = object && {
    apiVersion: object.apiVersion,
    kind: object.kind,
    namespace: object.metadata.namespace,
    name: object.metadata.name,
  };
  return {
    effect,
    ...rest,
    object: reference,
    reason: printable(reason.replace(/\s+/g, ' '), MAX_REASON_CHARACTERS),
  };
}

/** The server deletes what these hold, which no write of the agent's shows. */
export function withContents(reason: string, object: ObjectRef): string {
  if (isKind(object, KINDS.Namespace)) return `${reason}, with all that is in it`;
  return isKind(object, KINDS.CustomResourceDefinition) ? `${reason}, with every object of its kind` : reason;
}

/** In order of gravity, within the size that a report may take. Diffs go before objects do, and nothing unsaid. */
export function fitted(all: readonly Forecast[]): Forecast[] {
  const sorted = all.toSorted((a, b) => ORDER.indexOf(a.effect) - ORDER.indexOf(b.effect));
  const kept: Forecast[] = [];
  let left = PREVIEW_BYTES;
  for (const row of sorted) {
    const bare = { ...row, diff: row.diff && DIFF_LEFT_OUT };
    if (sizeOf(bare) > left) break;
    left -= sizeOf(bare);
    kept.push(bare);
  }
  for (const [index, bare] of kept.entries()) {
    const whole = sorted[index] as Forecast;
    const cost = sizeOf(whole) - sizeOf(bare);
    if (cost > left) continue;
    left -= cost;
    kept[index] = whole;
  }
  const cut = sorted.slice(kept.length);
  if (cut.length === 0) return kept;
  const changes = cut.filter(isChange).length;
  const reason = `This preview is cut short for size. Not listed: ${changes} more changes and ${cut.length - changes} notes`;
  return [forecast('Unknown', reason), ...kept];
}

function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
