import { printable } from '#api';
import { paint, toneOf, type Tone } from './colour.js';
import { columnsOf } from './width.js';

interface Span {
  text: string;
  tone?: Tone;
}

/** Raw text, or runs of it with their tones. The table escapes and colours it. */
export type Cell = string | number | undefined | Span | Span[];

const GAP = 3;

export function statusCell(status: string | undefined): Cell {
  return { text: status ?? '-', tone: toneOf(status) };
}

/** Aligns rows in columns as kubectl does, one line a row. An empty header is left out. */
export function table(header: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const cells = (header.length > 0 ? [header, ...rows] : rows).map((row) => row.map(spansOf));
  const widths: number[] = [];
  for (const row of cells) {
    row.forEach((spans, column) => (widths[column] = Math.max(widths[column] ?? 0, widthOf(spans))));
  }
  const padded = (spans: Span[], column: number): string =>
    spans.map(({ tone, text }) => paint(tone, text)).join('') +
    ' '.repeat((widths[column] ?? 0) - widthOf(spans) + GAP);
  return cells.map((row) => row.map(padded).join('').trimEnd()).join('\n');
}

/** How many of a terminal's columns the table takes, with the gap before a further column. */
export function tableWidth(header: readonly string[], rows: readonly (readonly Cell[])[]): number {
  const widest = (title: string, column: number): number =>
    rows.reduce((width, row) => Math.max(width, widthOf(spansOf(row[column]))), title.length);
  return header.reduce((width, title, column) => width + widest(title, column) + GAP, 0);
}

function spansOf(cell: Cell): Span[] {
  const spans = typeof cell === 'object' ? [cell].flat() : [{ text: String(cell ?? '-') }];
  return spans.map((span) => ({ ...span, text: printable(span.text).replace(/[\n\t]+/g, ' ') }));
}

function widthOf(spans: Span[]): number {
  return spans.reduce((width, { text }) => width + columnsOf(text), 0);
}
