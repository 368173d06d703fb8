import type { Summary } from '#steering';
import type { Tone } from '../colour.js';

/** Each part has its own character, so the bar reads without colour. */
const PARTS: { character: string; tone: Tone; count: (summary: Summary) => number }[] = [
  { character: '█', tone: 'good', count: (summary) => summary.succeeded },
  { character: '✗', tone: 'bad', count: (summary) => summary.failed + summary.timeOut },
  { character: '▒', tone: 'active', count: (summary) => summary.progressing },
  { character: '·', tone: 'faint', count: (summary) => summary.toApply + summary.skipped },
];

/** A part with any cluster in it gets a character: one failure in 10,000 still shows. */
export function progressBar(summary: Summary, width: number): { text: string; tone: Tone }[] {
  const counts = PARTS.map((part) => part.count(summary));
  const total = counts.reduce((sum, count) => sum + count, 0);
  if (total === 0) return [{ text: '·'.repeat(width), tone: 'faint' }];
  const lengths = counts.map((count) => (count === 0 ? 0 : Math.max(1, Math.round((count * width) / total))));
  const excess = lengths.reduce((sum, length) => sum + length, 0) - width;
  const longest = lengths.indexOf(Math.max(...lengths));
  return PARTS.map(({ character, tone }, index) => ({
    text: character.repeat((lengths[index] ?? 0) - (index === longest ? excess : 0)),
    tone,
  }));
}
