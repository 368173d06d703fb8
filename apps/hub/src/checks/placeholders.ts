import type { CheckSubject } from '#engine';
import { OutboundError } from '../outbound/errors.js';

/** Room to name 100,000 clusters, but not hundreds of times over. */
const MAX_EXPANSION = 8 * 2 ** 20;

export function expandUrl(url: string, subject: CheckSubject): string {
  return expand(url, subject, encodeURIComponent, ',');
}

/** For use inside a PromQL string, with either quote. A list becomes the alternatives of a `=~` matcher. */
export function expandQuery(query: string, subject: CheckSubject): string {
  const escape = (value: string): string =>
    value.replace(/[^\w./-]/gu, (char) => `\\U${char.codePointAt(0)?.toString(16).padStart(8, '0')}`);
  return expand(query, subject, escape, '|');
}

function expand(
  text: string,
  subject: CheckSubject,
  escape: (value: string) => string,
  joint: string,
): string {
  let added = 0;
  return text.replace(/\$\((\w+)\)/g, (placeholder, name: string) => {
    // Left as it is, a misspelt one would match nothing, and `or vector(0)` would then pass.
    if (!Object.hasOwn(subject, name)) {
      throw new OutboundError(`${placeholder} is unknown; use one of ${Object.keys(subject).join(', ')}`);
    }
    const value = [subject[name as keyof CheckSubject]].flat().map(escape).join(joint);
    if ((added += value.length) <= MAX_EXPANSION) return value;
    throw new OutboundError(
      `the placeholders come to over ${MAX_EXPANSION / 2 ** 20} MiB; use $(clusters) less often`,
    );
  });
}
