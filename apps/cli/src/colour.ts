import { styleText } from 'node:util';
import { printable } from '#api';

const STYLES = {
  good: 'green',
  bad: 'red',
  warning: 'yellow',
  active: 'cyan',
  faint: 'dim',
  strong: 'bold',
} as const;

export type Tone = keyof typeof STYLES;

const STATUS_TONES = new Map<string, Tone>([
  ['Compliant', 'good'],
  ['Succeeded', 'good'],
  ['Passed', 'good'],
  ['Healthy', 'good'],
  ['Degraded', 'bad'],
  ['Retrying', 'warning'],
  ['NonCompliant', 'bad'],
  ['Failed', 'bad'],
  ['TimeOut', 'bad'],
  ['Halted', 'bad'],
  ['RollingBack', 'bad'],
  ['RolledBack', 'bad'],
  ['RollbackFailed', 'bad'],
  ['Pending', 'warning'],
  ['Progressing', 'active'],
  ['Soaking', 'active'],
]);

/** The tone of a compliance state, or of a rollout's, wave's or cluster's status. */
export function toneOf(status: string | undefined): Tone | undefined {
  return STATUS_TONES.get(status ?? '');
}

/** Makes any text safe for the terminal, and colours it where standard output takes colour. */
export function paint(tone: Tone | undefined, text: string): string {
  const safe = printable(text);
  if (tone === undefined || safe === '' || !takesColour()) return safe;
  return styleText(STYLES[tone], safe, { validateStream: false });
}

function takesColour(): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  if (FORCE_COLOR) return FORCE_COLOR !== '0';
  return process.stdout.isTTY === true && TERM !== 'dumb';
}
