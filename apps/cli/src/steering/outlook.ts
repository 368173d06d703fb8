import { NOTE_HEADINGS, type Change, type DiffGroup } from '#steering';
import { paint, type Tone } from '../colour.js';
import { indent } from '../output.js';

const LINE_TONES: [RegExp, Tone][] = [
  [/^(---|\+\+\+|@@|#)/, 'faint'],
  [/^\+/, 'good'],
  [/^-/, 'bad'],
];

/** A preview's changes, and then its notes, each kind under its own heading. */
export function describeOutlook({ changes, notes }: Pick<DiffGroup, 'changes' | 'notes'>): string[] {
  const sections = Object.entries(NOTE_HEADINGS).flatMap(([effect, heading]) => {
    const rows = notes.filter((note) => note.effect === effect).map((note) => indent(describeChange(note)));
    return rows.length > 0 ? [paint('strong', `${heading}:`), ...rows] : [];
  });
  return [...changes.map(describeChange), ...sections];
}

function describeChange({ policy, template, effect, object, reason, diff, fields }: Change): string {
  const source = [policy, template].filter(Boolean).join('/');
  const tone = ['Delete', 'Prune', 'Recreate', 'Fails'].includes(effect) ? 'bad' : undefined;
  const heading =
    paint(tone, object ? `${object}: ${reason}` : reason) + (source && ` ${paint('faint', `[${source}]`)}`);
  const lines = diff?.trimEnd().split('\n') ?? [];
  // A notice in place of the diff, or above a part of it, does not say where the object differs.
  if (fields?.length && (diff ?? '#').startsWith('#')) lines.unshift(`Fields: ${fields.join(', ')}`);
  const painted = lines.map((line) =>
    indent(paint(LINE_TONES.find(([start]) => start.test(line))?.[1], line)),
  );
  return [heading, ...painted].join('\n');
}
