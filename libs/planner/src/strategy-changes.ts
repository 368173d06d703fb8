import { digest, printable } from '#api';
import type { Snapshot } from './snapshot.js';
import { fieldsOf } from './tightening.js';

type Settings = Record<string, string>;

const VALUE_LENGTH = 300;

/** The policy's own strategy as it is written, and under `fleet.` the FleetStrategy that governs it. */
export function settingsIn({ writtenStrategy, strategy: { fleet, stages } }: Snapshot): Settings {
  const given = fleet?.settings.filter(({ from }) => from !== 'Policy') ?? [];
  const fleets = Object.entries({
    name: fleet?.name,
    mode: fleet?.mode,
    stages,
    ...Object.fromEntries(given.map(({ name, value }) => [name, value])),
  }).flatMap(([name, value]): [string, unknown][] => (value === undefined ? [] : [[`fleet.${name}`, value]]));
  return Object.fromEntries(
    [...fieldsOf(writtenStrategy ?? {}), ...fleets].map(([name, value]) => [name, asText(value)]),
  );
}

/** One that is cut short ends in a digest, so that a change past the cut still shows. */
function asText(value: unknown): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const shown = printable(text, VALUE_LENGTH);
  return shown === text ? text : `${shown} (${digest(text).slice(0, 6)})`;
}

/** Such as `: type from Progressive to All`. Empty where the earlier settings are unknown. */
export function describeChanges(before: Settings | undefined, after: Settings): string {
  const changes = Object.keys({ ...before, ...after })
    .filter((name) => before && before[name] !== after[name])
    .sort()
    .map((name) => `${name} from ${before?.[name] ?? 'unset'} to ${after[name] ?? 'unset'}`);
  return changes.length > 0 ? `: ${printable(changes.join('; '), 4000)}` : '';
}
