// Text against a terminal's width. It must already be printable, and on one line.

const WIDE = /[\p{Script=Han}\p{Script=Hangul}\p{Emoji_Presentation}\u3000-\u30ff\uff01-\uff60]/gu;

export function columnsOf(text: string): number {
  return [...text].length + (text.match(WIDE)?.length ?? 0);
}

/** The text, or as much of its start as fits before an ellipsis. */
export function cut(text: string, width: number): string {
  return columnsOf(text) <= width ? text : `${startOf(text, width - 1)}…`;
}

/** Breaks between words where it can, and cuts what does not fit in so many lines. */
export function wrap(text: string, width: number, lines: number): string[] {
  if (lines === 1 || columnsOf(text) <= width) return [cut(text, width)];
  const space = startOf(text, width + 1).lastIndexOf(' ');
  const first = space > 0 ? text.slice(0, space) : startOf(text, width);
  return [first, ...wrap(text.slice(first.length).trimStart(), width, lines - 1)];
}

function startOf(text: string, width: number): string {
  let start = '';
  let left = width;
  for (const character of text) {
    left -= columnsOf(character);
    if (left < 0) break;
    start += character;
  }
  return start;
}
