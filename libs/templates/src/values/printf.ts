import { checkSize } from '../limits.js';
import { print } from './print.js';
import { integerOf, typeName, type Value } from './value.js';
import { formatValue, type Directive } from './verbs.js';

const DIRECTIVE =
  /%([-+# 0]*)(?:(?:\[(\d+)\])?(\*)|(\d+))?(?:(\.)(?:(?:\[(\d+)\])?(\*)|(\d*)))?(?:\[(\d+)\])?(.?)/gsu;
const MAX_WIDTH = 1_000_000;

/** The operands, and which is next. */
class Operands {
  next = 0;
  reordered = false;
  badIndex = false;

  constructor(readonly values: Value[]) {}

  seek(index: string | undefined): void {
    if (index === undefined) return;
    this.reordered = true;
    if (Number(index) >= 1 && Number(index) <= this.values.length) this.next = Number(index) - 1;
    else this.badIndex = true;
  }

  /** The width or precision that a `*` stands for. */
  takeSize(index: string | undefined): number | undefined {
    this.seek(index);
    const size = Number(this.next < this.values.length ? integerOf(this.values[this.next++]) : undefined);
    return Math.abs(size) <= MAX_WIDTH ? size : undefined;
  }
}

/** Go's `fmt.Sprintf`, with its habit of reporting mistakes in the output. */
export function printf(format: string, values: Value[]): string {
  const operands = new Operands(values);
  let size = 0;
  const text = format.replace(DIRECTIVE, (_all, ...groups: (string | undefined)[]) => {
    const piece = expand(groups, operands);
    checkSize((size += piece.length));
    return piece;
  });
  if (operands.reordered || operands.next >= values.length) return text;
  const extra = values
    .slice(operands.next)
    .map((value) => (value == null ? '<nil>' : `${typeName(value)}=${print(value)}`));
  return `${text}%!(EXTRA ${extra.join(', ')})`;
}

function expand(groups: (string | undefined)[], operands: Operands): string {
  const [
    flags = '',
    widthIndex,
    widthStar,
    width,
    dot,
    precisionIndex,
    precisionStar,
    precision,
    index,
    verb,
  ] = groups;
  const directive: Directive = {
    verb: verb ?? '',
    flags: [...new Set(flags)].join(''),
    width: Number(width ?? 0),
  };
  let complaints = '';
  operands.badIndex = false;
  if (widthStar) {
    const size = operands.takeSize(widthIndex);
    if (size === undefined) complaints += '%!(BADWIDTH)';
    else if (size < 0) directive.flags += '-';
    directive.width = Math.abs(size ?? 0);
  }
  if (precisionStar) {
    const size = operands.takeSize(precisionIndex) ?? -1;
    if (size < 0) complaints += '%!(BADPREC)';
    else directive.precision = size;
  } else if (dot) {
    directive.precision = Number(precision);
  }
  checkSize(directive.width + (directive.precision ?? 0));
  operands.seek(index);
  return complaints + apply(directive, operands);
}

function apply(directive: Directive, operands: Operands): string {
  if (directive.verb === '') return '%!(NOVERB)';
  if (directive.verb === '%') return '%';
  if (operands.badIndex) return `%!${directive.verb}(BADINDEX)`;
  if (operands.next >= operands.values.length) return `%!${directive.verb}(MISSING)`;
  return formatValue(operands.values[operands.next++], directive);
}
