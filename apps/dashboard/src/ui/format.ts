const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

export function number(count: number): string {
  return count.toLocaleString('en');
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/** The largest units, such as `4m 05s`. Later ones are padded, so that a countdown keeps its width. */
export function duration(ms: number, units = 2): string {
  let seconds = Math.max(0, Math.round(ms / 1000));
  const parts: string[] = [];
  for (const [unit, size] of UNITS) {
    const amount = Math.floor(seconds / size);
    seconds -= amount * size;
    if (parts.length > 0) parts.push(`${String(amount).padStart(2, '0')}${unit}`);
    else if (amount > 0) parts.push(`${amount}${unit}`);
  }
  return parts.slice(0, units).join(' ') || '0s';
}

/** Enough of a revision or a UID to tell it from others. */
export function short(digest: string): string {
  return digest.slice(0, 8);
}

/** A message's opening, and the rest. An opening as short as "Halted." takes the next sentence with it. */
export function splitLead(message: string): [lead: string, rest: string] {
  const end = message.indexOf('. ', 10);
  return end < 0 ? [message, ''] : [message.slice(0, end + 1), message.slice(end + 2)];
}

/** Every second piece is an RFC 3339 time. */
export function splitAtTimes(message: string): string[] {
  return message.split(/(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z)/);
}
