import { deflateRawSync, inflateRawSync } from 'node:zlib';

export type Row = readonly (string | number)[];

/**
 * Packs rows of one shape into a few characters each. Numbers are stored as steps down their column, which are
 * small for times and versions. The format is stored: never alter it.
 */
export function packRows(rows: readonly Row[]): string {
  const columns = (rows[0] ?? []).map((_, column) =>
    rows.map((row, index) => {
      const cell = row[column];
      return typeof cell === 'number' ? cell - Number(rows[index - 1]?.[column] ?? 0) : cell;
    }),
  );
  return deflateRawSync(JSON.stringify(columns), { level: 3 }).toString('base64');
}

export function unpackRows<T extends Row>(packed: string): T[] {
  const columns = JSON.parse(inflateRawSync(Buffer.from(packed, 'base64')).toString()) as Row[];
  const values = columns.map((cells) => {
    let sum = 0;
    return cells.map((cell) => (typeof cell === 'number' ? (sum += cell) : cell));
  });
  return (values[0] ?? []).map((_, index) => values.map((cells) => cells[index]) as unknown as T);
}
