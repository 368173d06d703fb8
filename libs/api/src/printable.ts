/** Controls, halves of a pair, and the characters that break a line or turn the direction of the text. */
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\p{Cs}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/**
 * Someone else's text, made safe for a status, an event or a terminal: each character that would act on the
 * screen is spelt out, as in `\u001b`. Line feeds and tabs stay. Applying it twice changes nothing more.
 *
 * @param maxLength Of the result, which can be six times as long as the text. One that is cut ends in `...`.
 */
export function printable(text: string, maxLength = Infinity): string {
  const safe = text.slice(0, maxLength + 1).replace(UNPRINTABLE, spelt);
  return safe.length <= maxLength ? safe : `${safe.slice(0, maxLength - 3).replace(/\p{Cs}$/u, '')}...`;
}

function spelt(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
