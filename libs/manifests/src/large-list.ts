import { isRecord } from '#api';
import { YamlError, type YamlDocument } from '#templates/yaml';
import { MANIFEST_LIMITS } from './limits.js';
import { countLines, tooManyObjects } from './size.js';

/** Parses a part of a file that has this many lines above it. */
type Parse = (text: string, linesAbove: number) => YamlDocument[];

/**
 * A List as `kubectl get -o yaml` prints it, read an item at a time, since a fleet's is too large to parse
 * whole. An alias cannot reach out of its item. Undefined if the document has another shape.
 */
export function parseLargeList(text: string, linesAbove: number, parse: Parse): YamlDocument | undefined {
  const opening = /^items:[ \t]*\n(?=( *)-\s)/m.exec(text);
  if (!opening) return undefined;
  const start = opening.index + opening[0].length;
  const length = text.slice(start).search(/^(?!-\s)[^\s#]/m);
  const end = length < 0 ? text.length : start + length;
  const pieces = text
    .slice(start, end)
    .split(new RegExp(`^(?=${opening[1]}-\\s)`, 'm'), MANIFEST_LIMITS.fileObjects + 1);
  if (pieces.length > MANIFEST_LIMITS.fileObjects) throw tooManyObjects();

  const [list, second] = parse(text.slice(0, start) + text.slice(end), linesAbove);
  if (!isRecord(list?.value) || second) return undefined;
  let line = linesAbove + countLines(text.slice(0, start));
  const items = pieces.map((piece) => {
    const [item] = parse(piece, line);
    if (!Array.isArray(item?.value) || item.value.length !== 1) {
      throw new YamlError('expected an item of the List', line + 1);
    }
    line += countLines(piece);
    return item;
  });
  return {
    value: { ...list.value, items: items.flatMap(({ value }) => value) },
    line: list.line,
    lineOf([field, index, ...rest]) {
      const item = field === 'items' ? items[Number(index)] : undefined;
      return item ? item.lineOf([0, ...rest]) : list.line;
    },
  };
}
