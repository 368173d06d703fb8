const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** The two largest units: 45s, 4m10s, 3h, 2d4h. */
export function shortDuration(ms: number): string {
  let seconds = Math.max(0, Math.round(ms / 1000));
  const largest = UNITS.findIndex(([, size]) => seconds >= size);
  if (largest < 0) return '0s';
  let text = '';
  for (const [unit, size] of UNITS.slice(largest, largest + 2)) {
    if (seconds >= size) text += `${Math.floor(seconds / size)}${unit}`;
    seconds %= size;
  }
  return text;
}

/** "in 4m10s" or "3h ago". */
export function relativeTime(time: string, now: Date): string {
  const ms = Date.parse(time) - now.getTime();
  return ms > 0 ? `in ${shortDuration(ms)}` : `${shortDuration(-ms)} ago`;
}

export function wholeSeconds(time: string): string {
  return time.replace(/\.\d+Z$/, 'Z');
}
